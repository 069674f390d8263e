"""Resumable jobs whose workers write a directory of Parquet partitions."""

import dataclasses
import functools
import itertools
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fastgraph.errors import InputError
from fastgraph.graph.graph import Graph, check_graph
from fastgraph.graph.indexing import index_pairs
from fastgraph.graph.pairs import Pairs
from fastgraph.io.read_pairs import PairPartition, list_pair_partitions, read_pair_indices
from fastgraph.io.worker_graphs import map_with_graph
from fastgraph.io.write import save_table
from fastgraph.links.model import AdaptedMethod, LinkMethod, LinkModel
from fastgraph.links.recommendations import build_request
from fastgraph.links.registry import Method, get_default_method
from fastgraph.links.result import concatenate_links
from fastgraph.links.scoring import (
    get_method_name,
    is_dask_frame,
    make_score_table,
    partition_pairs,
    resolve_methods,
    score_indices,
)
from fastgraph.links.top_k import MAX_PARTITION_WORK, Request
from fastgraph.protocols import DaskClient, NodeId, NodesLike, PairsLike, PathLike
from fastgraph.storage import job_directory
from fastgraph.storage.atomic import check_inputs_preserved
from fastgraph.storage.fingerprints import compute_fingerprint

type _PartitionFunction = Callable[[Graph, Any], Iterable[dict[str, Any]]]
"""Computes the output of one partition, as batches of named columns."""


def recommend_parts(
    graph: Graph,
    folder: PathLike,
    k: int = 10,
    method: LinkMethod | None = None,
    nodes: NodesLike | NodeId | None = None,
    *,
    exclude: PairsLike | None = None,
    client: DaskClient | None = None,
    resume_key: str | None = None,
    **settings: Any,
) -> list[Path]:
    """Write the result of `recommend` to a directory of Parquet files, as a resumable job.

    A second call with the same arguments computes only the missing files.

    Parameters
    ----------
    graph : Graph
        The graph to recommend links for.
    folder : str or os.PathLike
        The output directory. It must be new, be empty, or belong to the same job, and every worker must see it.
    k : int, default 10
        The maximum number of links for each source.
    method : str, Method, model or callable, optional
        One method, as in `recommend`.
    nodes : iterable of ids, int or str, optional
        The sources, or a single source. The default is all nodes, or the left side of a bipartite graph.
    exclude : array_like, table or iterable, optional
        Pairs of ids that are never recommended. Both orientations are excluded unless the graph is directed.
    client : dask.distributed.Client, optional
        A client whose workers compute and write the files.
    resume_key : str, optional
        Identifies your own function or model. A job that runs one resumes only under the same key. Change the key
        whenever that code, or any data that it reads, changes.
    **settings : dict
        The settings of `method`, as in `recommend`.

    Returns
    -------
    list of pathlib.Path
        The files in order. Each has the columns `source`, `target` and `score`.

    Raises
    ------
    InputError
        If `recommend` would reject an argument, `folder` holds other files or a different job, or a worker cannot see
        `folder`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import tempfile
    >>> path = fg.Graph.from_edges([(0, 1), (1, 2)])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     files = fg.recommend_parts(path, directory, k=1)
    ...     fg.read_pairs(directory).tolist()
    [[0, 2], [2, 0]]
    """
    request = build_request(graph, k, method, nodes, exclude, settings)
    request.method.prepare(graph).make_ranker()  # Rejects a method without top-k before anything is written.
    partitions = request.partition_by_work(graph, MAX_PARTITION_WORK) or [request]
    return _run_job(
        graph,
        folder,
        _recommend_partition,
        partitions,
        client,
        resume_key,
        settings_identity=dataclasses.replace(request, reranker=_identify_method(request.reranker, resume_key)),
        input_identity=[len(partition.sources) for partition in partitions],
    )


def _recommend_partition(graph: Graph, request: Request) -> Iterator[dict[str, Any]]:
    """Return a lazy iterator, so that one batch is written while the next ones are computed."""
    empty_batch = concatenate_links(graph, [])  # Gives the file its columns even if there are no sources.
    return (links._to_arrow_columns() for links in itertools.chain([empty_batch], request.iterate_batches(graph)))


def score_parts(
    graph: Graph,
    pairs: PairsLike | PathLike,
    folder: PathLike,
    method: LinkMethod | Sequence[LinkMethod] | None = None,
    *,
    client: DaskClient | None = None,
    read_options: dict[str, Any] | None = None,
    resume_key: str | None = None,
    **settings: Any,
) -> list[Path]:
    """Write the result of `score_pairs` to a directory of Parquet files, as a resumable job.

    A second call with the same arguments computes only the missing files.

    Parameters
    ----------
    graph : Graph
        The graph in which the pairs are scored.
    pairs : array_like, table, iterable, str or os.PathLike
        Pairs of ids as in `score_pairs`, a Dask data frame, or the path of a file or of a directory of partitions.
    folder : str or os.PathLike
        The output directory. It must be new, be empty, or belong to the same job, and every worker must see it.
    method : str, Method, model, callable or list, optional
        One method or a list of them, as in `score_pairs`.
    client : dask.distributed.Client, optional
        A client whose workers read the pairs, and compute and write the files.
    read_options : dict, optional
        Keyword arguments of `read_pairs`, with which each partition is read if `pairs` is a path.
    resume_key : str, optional
        Identifies your own function or model. A job that runs one resumes only under the same key. Change the key
        whenever that code, or any data that it reads, changes.
    **settings : dict
        The settings of `method`, as in `score_pairs`.

    Returns
    -------
    list of pathlib.Path
        The files in order. Each has the columns `source`, `target` and `score`. With several methods, a column named
        after each method replaces `score`.

    Raises
    ------
    InputError
        If `score_pairs` would reject an argument, `folder` holds the input, other files or a different job, or a worker
        cannot see `folder`.

    Examples
    --------
    >>> import fastgraph as fg
    >>> import tempfile
    >>> path = fg.Graph.from_edges([(0, 1), (1, 2)])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     [file.name for file in fg.score_parts(path, [(0, 2)], directory, "jaccard")]
    ['part-000000.parquet']
    """
    check_graph(graph)
    methods = resolve_methods(graph, get_default_method(graph) if method is None else method, settings)
    partitions: Sequence[Any]
    input_identity: object
    if isinstance(pairs, str | os.PathLike):
        check_inputs_preserved(folder, [pairs])
        partitions = list_pair_partitions(pairs, graph, **(read_options or {}))
        input_identity = [_identify_file(pair_partition.partition.path) for pair_partition in partitions]
    else:
        partitions = partition_pairs(graph, pairs)
        input_identity = _identify_dask_frame(pairs, client) if is_dask_frame(pairs) else partitions
    method_identities = [_identify_method(resolved_method, resume_key) for resolved_method in methods]
    return _run_job(
        graph,
        folder,
        functools.partial(_score_partition, methods, read_options or {}),
        partitions,
        client,
        resume_key,
        settings_identity=(method_identities, read_options),
        input_identity=input_identity,
    )


def _score_partition(
    methods: Sequence[AdaptedMethod],
    read_options: dict[str, Any],
    graph: Graph,
    partition: PairPartition | Pairs | PairsLike,
) -> list[dict[str, Any]]:
    if isinstance(partition, PairPartition):
        pairs = read_pair_indices(partition, graph, **read_options)
    elif isinstance(partition, Pairs):
        pairs = partition
    else:
        pairs = index_pairs(graph, partition)
    return [make_score_table(graph, pairs, methods, score_indices(graph, pairs, methods))]


def _identify_file(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def _identify_dask_frame(frame: Any, client: DaskClient | None) -> list[str]:
    """Return the fingerprint of each partition of `frame`."""
    return frame.map_partitions(compute_fingerprint, meta=(None, object)).compute(scheduler=client).tolist()


def _identify_method(method: AdaptedMethod | None, resume_key: str | None) -> Any:
    """Return a value that identifies the scores of `method` across processes.

    The output of user code can depend on any state, so only the caller's `resume_key` can identify it. Without a
    key the identity is random, and the job matches no earlier one.
    """
    if method is None or isinstance(method, Method) or (isinstance(method, LinkModel) and method.is_self_contained):
        return method
    nonce = secrets.token_hex() if resume_key is None else None
    return get_method_name(method), nonce


def _run_job(
    graph: Graph,
    directory: PathLike,
    compute_partition: _PartitionFunction,
    partitions: Sequence[Any],
    client: DaskClient | None,
    resume_key: str | None,
    *,
    settings_identity: object,
    input_identity: object,
) -> list[Path]:
    """Write the partitions whose files are missing from `directory`, and return the paths of all of them.

    The fingerprints of the two identities are stored in the job's manifest, so their structure must not change.
    """
    if not isinstance(resume_key, str | None):
        raise InputError(f"resume_key must be a string, not {resume_key!r}")
    digests = {
        "graph": compute_fingerprint(graph),
        "settings": compute_fingerprint(settings_identity),
        "input": compute_fingerprint(input_identity),
        "resume_key": resume_key,
    }
    paths = job_directory.start_job(Path(directory).resolve(), digests, len(partitions))
    missing = {path: partition for path, partition in zip(paths, partitions, strict=True) if not path.exists()}
    write_partition = functools.partial(_write_partition, compute_partition)
    tasks = map_with_graph(
        graph, write_partition, list(missing), list(missing.values()), client=client, label="writing parts"
    )
    for _ in tasks:  # The tasks run as the iterator is consumed.
        pass
    job_directory.finish_job(paths[0].parent)
    return paths


def _write_partition(compute_partition: _PartitionFunction, graph: Graph, path: Path, partition: Any) -> None:
    if not path.with_name(job_directory.MANIFEST_NAME).exists():
        raise InputError(f"a worker cannot see {path.parent}; write to a directory that every worker shares")
    save_table(compute_partition(graph, partition), path, remove_orphans=False)
