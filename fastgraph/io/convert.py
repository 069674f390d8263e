"""Convert a file of edges into a stored graph within a memory budget."""

from collections.abc import Mapping
from typing import Unpack

from fastgraph.errors import InputError
from fastgraph.execution.memory import format_size, get_available_memory, parse_size
from fastgraph.io.disk_conversion import RESERVED_BYTES, convert_on_disk
from fastgraph.io.format_detection import TABLE_FORMATS
from fastgraph.io.memory_estimates import estimate_memory_to_read
from fastgraph.io.partitions import Partition, is_file, list_partitions
from fastgraph.io.read import read_graph_and_schema
from fastgraph.io.sources import open_source
from fastgraph.io.tables.edges import EdgeReader
from fastgraph.io.tables.options import TableOptions, TextOptions, is_column_requested
from fastgraph.protocols import ColumnKey, FileLike, PathLike
from fastgraph.storage.atomic import check_inputs_preserved
from fastgraph.storage.container import check_container_output

MIN_WORKING_BYTES = 100_000_000
# `estimate_memory_to_read` is a lower estimate, and a budget that the caller sets must never be exceeded.
_DEFAULT_SAFETY_FACTOR = 2
_EXPLICIT_BUDGET_SAFETY_FACTOR = 8


def convert(
    path: FileLike,
    output: PathLike,
    source: ColumnKey | None = None,
    target: ColumnKey | None = None,
    weight: ColumnKey | bool | None = None,
    time: ColumnKey | bool | None = None,
    *,
    memory: int | str | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    edge_label: ColumnKey | bool | None = None,
    **text_options: Unpack[TextOptions],
) -> Mapping[str, int]:
    r"""Store the graph that `read_graph` would read, within a memory budget.

    A table that might not fit in memory is sorted on the disk of `output`. That needs about 30 bytes of scratch space
    for each edge, or 110 with weights.

    Parameters
    ----------
    path : str, path or file object
        The input, as for `read_graph`.
    output : str or path
        The file to write, conventionally with the suffix `.fg`. `read_graph` maps it into memory.
    source, target : str or int, optional
        The endpoint columns, as for `read_graph`.
    weight : str, int or bool, optional
        The column of weights, as for `read_graph`.
    time : str, int or bool, optional
        The column of times. Times are kept only if the graph can be built in memory.
    memory : int or str, optional
        The budget of the whole process, in bytes or as text such as "2GB". It must be at least 600 MB. The default is
        half of the free memory.
    directed, bipartite : bool, optional
        The graph kind, as for `read_graph`.
    edge_label : str, int or False, optional
        The column that marks which rows are edges, as for `read_graph`.
    **text_options
        How the file is parsed, as for `read_graph`.

    Returns
    -------
    mapping of str to int
        The graph's `cleaning`: how many lines and edges were skipped or merged for each reason.

    Raises
    ------
    InputError
        If the input cannot be read, `output` would replace it, `memory` is below the minimum, or times are requested
        for a graph that is built on disk.
    MemoryError
        If the node ids alone exceed the budget.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import io, tempfile
    >>> with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
    ...     cleaning = fg.convert(io.StringIO("source,target\n1,2\n2,3\n"), f"{directory}/graph.fg")
    ...     fg.read_graph(f"{directory}/graph.fg").n_edges
    2
    >>> dict(cleaning)
    {'header rows skipped': 1}
    """
    working_bytes = _compute_working_bytes(memory)
    check_inputs_preserved(output, [path])
    check_container_output(output)
    partitions = list_partitions(path)
    # A file in a directory may be a link to the output.
    check_inputs_preserved(output, [partition.path for partition in partitions])
    reader = EdgeReader(source, target, weight, time, edge_label, directed, bipartite, TableOptions(**text_options))
    if _should_build_in_memory(partitions, reader.options, working_bytes, has_explicit_budget=memory is not None):
        graph, _ = read_graph_and_schema(path, reader)
        graph.save(output)
        return graph.cleaning
    if is_column_requested(time):
        raise InputError("times are kept only for a graph that is built in memory; raise memory= or leave out time=")
    return convert_on_disk(partitions, reader, output, working_bytes)


def _compute_working_bytes(memory: int | str | None) -> int:
    """Return the part of the budget `memory` that is available for the graph's data."""
    if memory is None:
        return get_available_memory() // 2
    working_bytes = parse_size(memory) - RESERVED_BYTES
    if working_bytes < MIN_WORKING_BYTES:
        raise InputError(f"memory must be at least {format_size(RESERVED_BYTES + MIN_WORKING_BYTES)}, not {memory}")
    return working_bytes


def _should_build_in_memory(
    partitions: list[Partition], options: TableOptions, working_bytes: int, has_explicit_budget: bool
) -> bool:
    if not all(is_file(partition.path) for partition in partitions):
        return not has_explicit_budget  # The size of a stream is unknown.
    safety_factor = _EXPLICIT_BUDGET_SAFETY_FACTOR if has_explicit_budget else _DEFAULT_SAFETY_FACTOR
    if estimate_memory_to_read(partitions, options) * safety_factor < working_bytes:
        return True
    with open_source(partitions[0].path, options) as first_source:
        # Only a table can be sorted on disk.
        return first_source.format not in TABLE_FORMATS and not has_explicit_budget
