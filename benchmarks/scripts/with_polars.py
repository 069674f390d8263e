"""Read edge lists as an expert user of polars would."""

import polars as pl

from benchmarks.scripts.with_scipy import build_adjacency


def make_id_dtype(has_text_ids):
    """Text ids use one categorical type for all columns, which is faster than Arrow's dictionary encoding."""
    return pl.Categorical(pl.Categories.random()) if has_text_ids else pl.Int32


def read_pairs(path, id_dtype, second_dtype=None):
    """Read a .tsv file with two columns and no header. `second_dtype` defaults to `id_dtype`."""
    schema = {"source": id_dtype, "target": second_dtype or id_dtype}
    return pl.read_csv(path, separator="\t", has_header=False, schema=schema)


def to_index_columns(frame):
    return [column.to_physical().to_numpy() for column in frame]


def to_matrix(frame):
    return build_adjacency(*to_index_columns(frame))


def encode_as_matrix(edge_frame, has_text_ids):
    """Build the adjacency matrix from a frame whose ids are not encoded yet."""
    return to_matrix(edge_frame.cast(make_id_dtype(has_text_ids)))
