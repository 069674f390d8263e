import html

import fastgraph as fg
from tests.evaluation.helpers import GRAPH, parametrize_link_evaluations


@parametrize_link_evaluations
def test_every_representation_starts_with_caution(evaluate, tmp_path):
    clean_split = fg.split_edges(GRAPH)
    leaky_split = fg.Split.from_edges(GRAPH, clean_split.positives, strict=False)
    report = evaluate([clean_split, leaky_split], "ra")
    caution = "This split is faulty: test edges that are training edges"
    assert repr(leaky_split).startswith(caution)
    assert str(report).startswith(caution)
    assert report._repr_html_().startswith(f"<p>{caution}")
    assert report.summary()[0].startswith(caution)
    assert report.to_dict()["summary"][0].startswith(caution)
    assert all(figure.get_suptitle().startswith(caution) for figure in report.figures().values())

    report.save_html(tmp_path / "report.html")
    text_before_table, _, _ = html.unescape((tmp_path / "report.html").read_text("utf-8")).partition("<table")
    assert caution in text_before_table
