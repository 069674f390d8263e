"""Write a split as a directory of tables, and find the files of such a directory again.

The directory holds the training graph in the stored format, the manifest, and these tables: `train`, `test`,
`negatives`, `pairs` and, if there are validation edges, `validation` and `validation_negatives`.

`fastgraph --help` imports this module, so anything that loads NumPy or Numba is imported inside a function.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastgraph.errors import InputError

if TYPE_CHECKING:
    from fastgraph.evaluation.splits.split import Split
    from fastgraph.protocols import PathLike

TRAINING_GRAPH_NAME = "train.fg"
TABLE_FORMATS = ("csv", "tsv", "parquet")
_HELD_OUT_TABLE_STEMS = {"positives": "test", "negatives": "negatives", "validation": "validation"}
"""The stem of the table for each parameter of `Split.from_edges`."""
_ENDPOINT_COLUMNS = ("source", "target")

type _ColumnBatch = dict[str, Any]


def check_new_directory(directory: PathLike) -> None:
    """Raise an `InputError` unless `directory` is empty or does not exist."""
    path = Path(directory)
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{directory} already exists; choose a new or empty directory")


def write_split_directory(
    split: Split, directory: PathLike, table_format: str = "csv", spreadsheet: bool = False
) -> list[str]:
    """Write `split` to `directory` atomically, and return the sorted file names.

    `table_format` is one of `TABLE_FORMATS`, and `spreadsheet` is as for `save_table`.
    """
    from fastgraph.evaluation.splits.manifest import write_manifest
    from fastgraph.io.write import save_table
    from fastgraph.storage.atomic import replace_atomically

    tables = _make_tables(split)
    tables["pairs"] = [_make_unlabeled_pair_columns(split)]
    resolved_directory = Path(directory).resolve()
    with replace_atomically(resolved_directory, is_directory=True) as temporary_directory:
        write_manifest(split, temporary_directory)
        # Unlike a table, the stored graph keeps the nodes that lost all their edges.
        split.train.save(temporary_directory / TRAINING_GRAPH_NAME)
        for stem, batches in tables.items():
            save_table(batches, temporary_directory / f"{stem}.{table_format}", spreadsheet)
    return sorted(file.name for file in resolved_directory.iterdir())


def iterate_split_batches(split: Split) -> Iterator[_ColumnBatch]:
    """Yield all tables of `split` as batches of one table, whose column `set` names the table of each row.

    The weight and the time, which only training edges have, are null in the other rows.
    """
    import numpy as np
    import pyarrow as pa

    value_columns: list[str] = []
    for table_name, batches in _make_tables(split).items():
        for batch in batches:
            row_count = len(batch["source"])
            if table_name == "train":
                value_columns = [name for name in batch if name not in _ENDPOINT_COLUMNS]
            null_columns = {name: pa.nulls(row_count, pa.float64()) for name in value_columns if name not in batch}
            yield {**batch, **null_columns, "set": np.full(row_count, table_name, object)}


def _make_tables(split: Split) -> dict[str, Iterable[_ColumnBatch]]:
    """Return the training edges and then each set of held-out pairs, by table name."""
    from fastgraph.io.tables.edge_export import iterate_edge_batches, make_pair_columns

    held_out_pairs = {"test": split.positive_pairs, "negatives": split.negative_pairs}
    if split.validation:
        held_out_pairs["validation"] = split.validation.positive_pairs
        held_out_pairs["validation_negatives"] = split.validation.negative_pairs
    tables: dict[str, Iterable[_ColumnBatch]] = {"train": iterate_edge_batches(split.train)}
    for table_name, pairs in held_out_pairs.items():
        tables[table_name] = [make_pair_columns(split.train, pairs.source, pairs.target)]
    return tables


def _make_unlabeled_pair_columns(split: Split) -> _ColumnBatch:
    """Return the distinct test edges and negatives, sorted so that a pair's position does not reveal its class."""
    import numpy as np

    from fastgraph.graph.indexing import orient_pairs
    from fastgraph.graph.pairs import concatenate_pairs
    from fastgraph.io.tables.edge_export import make_pair_columns

    pairs = orient_pairs(split.train, concatenate_pairs(split.positive_pairs, split.negative_pairs))
    _, first_indices = np.unique(pairs.to_keys(), return_index=True)
    sorted_pairs = pairs.select(first_indices)
    return make_pair_columns(split.train, sorted_pairs.source, sorted_pairs.target)


def find_training_graph(directory: str) -> str | None:
    """Return the path of the stored training graph, or `None` if `directory` is not a split directory."""
    path = os.path.join(directory, TRAINING_GRAPH_NAME)
    return path if os.path.isfile(path) else None


def find_sibling_training_graph(table_path: PathLike) -> Path | None:
    """Return the stored graph beside a split directory's table of training edges, or `None` for any other file.

    Only the stored graph records whether the graph is directed or bipartite.
    """
    table_path = Path(table_path)
    graph_path = table_path.parent / TRAINING_GRAPH_NAME
    negatives_path = table_path.parent / f"negatives{table_path.suffix}"
    is_training_table = table_path.stem == graph_path.stem and table_path != graph_path
    return graph_path if is_training_table and graph_path.is_file() and negatives_path.is_file() else None


def find_held_out_tables(directory: Path) -> dict[str, Path]:
    """Return the tables of held-out pairs in `directory`, keyed by the parameter of `Split.from_edges`."""
    table_paths = {}
    for parameter, stem in _HELD_OUT_TABLE_STEMS.items():
        for table_format in TABLE_FORMATS:
            path = directory / f"{stem}.{table_format}"
            if path.exists():
                table_paths[parameter] = path
    return table_paths


def restore_split_settings(split: Split, test_path: PathLike, negatives_path: PathLike | None) -> Split:
    """Return `split`, which was read from these tables, with the settings in the manifest beside them, if any."""
    from fastgraph.evaluation.splits.manifest import apply_manifest

    test_path = Path(test_path)
    if test_path.stem != "test":
        return split
    sibling_negatives_path = test_path.with_stem("negatives").resolve()
    uses_sibling_negatives = negatives_path is not None and Path(negatives_path).resolve() == sibling_negatives_path
    return apply_manifest(split, test_path.parent, uses_sibling_negatives)
