"""Write the generated files that the manual's examples read: python docs/example_files.py NEW_DIRECTORY"""

import sys
from pathlib import Path

import numpy as np

import fastgraph as fg
from fastgraph.io.write import save_table


def write_files(folder: Path) -> None:
    folder.mkdir()
    random = np.random.default_rng(0)
    graph, classes = fg.datasets.block_model(sizes=[60, 60], probabilities=[[0.2, 0.02], [0.02, 0.2]])
    source, target = np.char.add("n", graph.edges().astype(str)).T.tolist()
    days = np.datetime64("2024-01-01") + random.integers(180, size=graph.n_edges)
    known = np.arange(0, graph.n_nodes, 4)
    # Users mostly rate items of their own parity, and both are numbered from 1.
    user, item = np.mgrid[1:101, 1:61].reshape(2, -1)
    rated = random.random(user.size) < np.where(user % 2 == item % 2, 0.3, 0.03)
    tables = {
        "edges": {"source": source, "target": target},
        "messages": {"from": source, "to": target, "date": days.astype(str).tolist()},
        "labels": {"node": [f"n{node}" for node in known], "class": [("red", "blue")[c] for c in classes[known]]},
        "ratings": {"user": user[rated], "item": item[rated], "rating": random.integers(1, 6, rated.sum())},
    }
    for name, columns in tables.items():
        save_table([columns], folder / f"{name}.csv")


if __name__ == "__main__":
    write_files(Path(sys.argv[1]))
