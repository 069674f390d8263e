import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import fastgraph as fg

GRAPH, LABELS = fg.datasets.block_model("assortative")
HTML_MARKUP = "<b>x</b>"
SPREADSHEET_FORMULA = "=1+1"
INVALID_MATHTEXT = "_$\\bad$"
SPECIAL_NAMES = [HTML_MARKUP, SPREADSHEET_FORMULA, INVALID_MATHTEXT, "東京"]


class ParsedPage(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags = set()
        self.texts = []
        self.image_texts = []
        self.image_count = 0

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if source := dict(attributes).get("src"):
            image = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
            self.image_texts += ElementTree.fromstring(image).itertext()
            self.image_count += 1

    def handle_data(self, data):
        self.texts.append(data)


def save_and_parse_page(result, directory, title=None):
    result.save_html(directory / "report.html", title)
    page = ParsedPage()
    page.feed((directory / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"b", "script", "link", "iframe"}
    return page


def test_link_page_has_summary_table_and_figures(tmp_path):
    def score(graph, pairs):
        return fg.score_pairs(graph, pairs)

    method_name = score.__name__ = INVALID_MATHTEXT + HTML_MARKUP
    report = fg.evaluate_links(GRAPH, [score, "degree_product"], ["uniform", "all"], seed=12345)
    page = save_and_parse_page(report, tmp_path, title=HTML_MARKUP)
    assert {HTML_MARKUP, method_name, "12345", f"{report.rows[0]['auc']:.4f}", *report.summary()} <= set(page.texts)
    assert page.image_count == page.image_texts.count(method_name) == 3
    x, y = report.figures()["roc"].axes[1].lines[0].get_xydata().T
    assert np.trapezoid(y, x) == pytest.approx(report.rows[1]["auc"], abs=1e-3)


def test_class_names_are_escaped(tmp_path):
    page = save_and_parse_page(fg.evaluate_labels(GRAPH, np.repeat(SPECIAL_NAMES, 125), repeats=2), tmp_path)
    assert set(SPECIAL_NAMES) <= set(page.texts) & set(page.image_texts)


def test_node_ids_are_escaped(tmp_path):
    audit = fg.audit_split([(HTML_MARKUP, SPREADSHEET_FORMULA)], [(SPREADSHEET_FORMULA, HTML_MARKUP)])
    assert "('=1+1', '<b>x</b>')" in save_and_parse_page(audit, tmp_path).texts


def test_confusion_figure_counts_every_node_of_the_largest_classes():
    report = fg.evaluate_labels(GRAPH, np.arange(500) // 20)
    cell_counts = [int(text.get_text()) for text in report.figures()["confusion"].axes[0].texts]
    assert sum(cell_counts) == np.sort(report.confusion.sum(axis=1))[-20:].sum()


def test_recommendation_page_has_metrics(tmp_path):
    assert "recall" in save_and_parse_page(fg.evaluate_recommendations(GRAPH, "cn"), tmp_path).texts


def test_sweep_page_is_reproducible(tmp_path):
    result = fg.sweep(GRAPH, {"two_step": [False, True]}, LABELS, repeats=2)
    assert {"False", "True"} <= set(save_and_parse_page(result, tmp_path).image_texts)
    result.save_html(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (tmp_path / "report.html").read_bytes()
