"""Top 20 on Gowalla, with the damping of `l3` chosen on the training edges alone.

    python -m benchmarks.accuracy.gowalla

The check-ins are from Cho, Myers and Leskovec, and the split is by Wang et al.
"""

import numpy as np

import fastgraph as fg
from benchmarks.inputs import get_data_path

LIGHTGCN_RECALL = 0.1825


def main():
    """Return the exit status, which is 1 if the recall is below LightGCN's."""
    train_edges = np.loadtxt(get_data_path("gowalla_bipartite/train_pos.tsv.gz"), np.int64)
    test_edges = np.loadtxt(get_data_path("gowalla_bipartite/test_pos.tsv.gz"), np.int64)
    graph = fg.Graph.from_edges(train_edges, bipartite=True)
    best_method, table = fg.tune_method(graph, "l3", k=20, sample=8000)
    print(f"On a split of the training edges:\n{table}\n", flush=True)
    report = fg.evaluate_recommendations(fg.Split.from_edges(graph, test_edges), best_method, k=20)
    print(f"On the test edges of {len(report.nodes):,} users:\n{report}\nLightGCN's recall: {LIGHTGCN_RECALL}")
    return int(report.rows[0]["recall"] < LIGHTGCN_RECALL)


if __name__ == "__main__":
    raise SystemExit(main())
