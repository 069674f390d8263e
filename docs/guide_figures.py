"""Draw the guide's figures into docs/figures/, and print its tables as Markdown.

python docs/guide_figures.py
"""

from pathlib import Path

import numpy as np

import fastgraph as fg
from fastgraph.evaluation.reports.figures import COLORS, add_legend, create_panels
from fastgraph.evaluation.reports.page import render_svg

FIGURE_DIRECTORY = Path(__file__).with_name("figures")
REPEAT_COUNT = 20
NETWORKS = list(fg.datasets.BLOCK_MODELS)


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")


def report_accuracy(graph):
    split = fg.split_edges(graph)
    n_positives = len(split.positives)
    n_negatives = graph.n_non_edges
    rows = []
    false_rate, recall = fg.evaluate_links(split, "ra", "all").roc_curve("ra")
    for name, point in ("no link anywhere", 0), ("resource allocation, half recalled", recall.searchsorted(0.5)):
        true_positive_count = round(recall[point] * n_positives)
        false_positive_count = round(false_rate[point] * n_negatives)
        accuracy = (true_positive_count + n_negatives - false_positive_count) / (n_positives + n_negatives)
        rows.append([name, f"{true_positive_count:,}", f"{false_positive_count:,}", f"{accuracy:.2%}"])
    title = f"{n_positives:,} test edges among {n_negatives:,} non-edges"
    print_table(title, ["prediction", "test edges found", "false links", "accuracy"], rows)


def report_negative_sampling(graph):
    runs = {f"{ratio} per test edge": {"negative_ratio": ratio} for ratio in (1, 10, 100)}
    runs["all"] = {"negatives": "all"}
    rows = []
    for name, options in runs.items():
        row = fg.evaluate_links(graph, "ra", repeats=REPEAT_COUNT, **options).rows[0]
        rows.append([name, row["auc"], row["average_precision"], row["mrr"]])
    print_table("Resource allocation", ["non-edges", "AUC", "average precision", "MRR"], rows)


def report_test_fractions(graph):
    rows = []
    for fraction in 0.05, 0.1, 0.2:
        aucs = [row["auc"] for row in fg.evaluate_links(graph, repeats=REPEAT_COUNT, test_fraction=fraction).rows]
        splits = [fg.split_edges(graph, fraction, repeat=repeat) for repeat in range(REPEAT_COUNT)]
        isolated = np.mean([split.n_isolated / len(split.positives) for split in splits])
        zero_score_fraction = np.mean([fg.score_pairs(split.train, split.positives, "cn") == 0 for split in splits])
        rows.append([str(fraction), *aucs, f"{zero_score_fraction:.1%}", f"{isolated:.1%}"])
    print_table(
        "AUC", ["test fraction", "CN", "AA", "RA", "degree product", "no shared neighbor", "an isolated endpoint"], rows
    )


def report_hub_damping(graph):
    report = fg.evaluate_links(graph, negatives=["uniform", "degree", "all"], repeats=REPEAT_COUNT)
    rows = []
    for method in report.methods:
        uniform, degree, exhaustive = (report.get_row(method, kind) for kind in report.kinds)
        rows.append(
            [method, uniform["auc"], degree["auc"], exhaustive["average_precision"], exhaustive["precision_at_20"]]
        )
    print_table(
        "Hubs", ["method", "AUC, uniform", "AUC, degree-matched", "average precision, all", "precision@20, all"], rows
    )
    print(report.compare("ra", "cn", negatives="degree"))
    (FIGURE_DIRECTORY / "precision_recall.svg").write_bytes(render_svg(report.figures()["precision_recall"]))


def report_propagation_steps():
    rows = []
    for name in NETWORKS:
        graph, labels = fg.datasets.block_model(name)
        one, two = fg.sweep(graph, {"two_step": [False, True]}, labels, repeats=REPEAT_COUNT).rows
        rows.append([name, f"{fg.label_assortativity(graph, labels):.2f}", one["accuracy"], two["accuracy"]])
    print_table("Accuracy", ["network", "assortativity", "one step", "two steps"], rows)


def report_label_sweep(setting, values):
    figure, row = create_panels(NETWORKS, height=2.8)
    rows = []
    for name, axes in zip(NETWORKS, row, strict=True):
        graph, labels = fg.datasets.block_model(name)
        result = fg.sweep(graph, {setting: values, "two_step": [False, True]}, labels, repeats=REPEAT_COUNT)
        result.plot(axes=axes)
        axes.set_ylim(-0.03, 1.03)
        for steps, points in enumerate(result.group_rows(setting).values(), 1):
            rows.append([name, steps, *(point["accuracy"] for point in points)])
    add_legend(figure, *axes.get_legend_handles_labels())
    (FIGURE_DIRECTORY / f"{setting}.svg").write_bytes(render_svg(figure))
    print_table(f"Accuracy by {setting}", ["network", "steps", *map(str, values)], rows)


def report_spectra():
    figure, row = create_panels(NETWORKS, height=2.8)
    rows = []
    for name, axes in zip(NETWORKS, row, strict=True):
        graph, labels = fg.datasets.block_model(name)
        sqrt_degrees = np.sqrt(graph.degree())
        step = graph.to_scipy().toarray() / np.outer(sqrt_degrees, sqrt_degrees)
        class_vector = sqrt_degrees * (labels - np.average(labels, weights=sqrt_degrees**2))
        class_vector /= np.linalg.norm(class_vector)
        values, vectors = np.linalg.eigh(step)
        squared_projections = (class_vector @ vectors) ** 2
        noise = np.abs(np.delete(values, [squared_projections.argmax(), len(values) - 1])).max()
        rows.append(
            [name, f"{class_vector @ step @ class_vector:+.2f}", f"{noise:.2f}", f"{squared_projections.max():.0%}"]
        )
        bins = np.linspace(-1, 1, 42)
        lines = [
            axes.stairs(
                np.histogram(values**power, bins, weights=squared_projections)[0], bins, color=color, linewidth=width
            )
            for power, color, width in ((1, COLORS[0], 2.5), (2, COLORS[1], 1.2))
        ]
        axes.set(xlabel="eigenvalue", ylim=(0, 1.03))
    row[0].set_ylabel("share of the class vector")
    add_legend(figure, lines, ["S", "S²"])
    (FIGURE_DIRECTORY / "spectrum.svg").write_bytes(render_svg(figure))
    print_table(
        "Spectrum of S", ["network", "class vector's eigenvalue", "noise reaches", "fraction in one eigenvector"], rows
    )


def main():
    FIGURE_DIRECTORY.mkdir(exist_ok=True)
    airports = fg.datasets.openflights().largest_component()
    for section in report_accuracy, report_negative_sampling, report_test_fractions, report_hub_damping:
        section(airports)
    report_propagation_steps()
    report_label_sweep("alpha", [0.01, 0.1, 0.5, 0.9])
    report_label_sweep("labelled_fraction", [0.05, 0.1, 0.2, 0.4])
    report_spectra()


if __name__ == "__main__":
    main()
