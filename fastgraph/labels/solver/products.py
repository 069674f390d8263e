"""The solver's products with the graph: on local threads, or on Dask workers that each hold only their own rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgraph.execution.cluster import SharedValue, count_threads, map_tasks
from fastgraph.execution.threads import Range, run_ranges, split_range
from fastgraph.graph.structure import make_csr
from fastgraph.kernels.csr.arrays import Csr
from fastgraph.kernels.propagation.conjugate_gradient import apply_system, multiply_adjacency
from fastgraph.protocols import DaskClient

type InnerProducts = list[tuple[float, ...]]
"""The result of `apply_system` for each range of rows."""
type _LocalDirection = np.ndarray | slice | None
"""A partition's rows of the direction, their slice of the operand, or `None` for a plain product."""


class SystemRows(NamedTuple):
    """Consecutive rows of the system, numbered from 0, with columns numbered as in the whole graph."""

    csr: Csr
    row_scale: np.ndarray
    inner_product_weights: np.ndarray
    ranges: Sequence[Range]

    def multiply(self, values: np.ndarray, product: np.ndarray) -> None:
        """Compute `product = row_scale * (A @ values)`."""
        lanes = (0,) * values.shape[1]
        run_ranges(multiply_adjacency, self.ranges, self.csr, self.row_scale, values, product, lanes)

    def apply(self, direction: np.ndarray, operand: np.ndarray, matvec: np.ndarray) -> InnerProducts:
        """Compute `matvec = direction - row_scale * (A @ operand)`."""
        lanes = (0,) * matvec.shape[1]
        arguments = self.csr, self.row_scale, self.inner_product_weights, direction, operand, matvec, lanes
        return run_ranges(apply_system, self.ranges, *arguments)

    def select_ranges(self, ranges: Sequence[Range]) -> SystemRows:
        """Return the rows of the consecutive `ranges`, renumbered from 0."""
        first_row = ranges[0][0]
        rows = slice(first_row, ranges[-1][1])
        indptr = self.csr.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        csr = make_csr(indptr - indptr[0], self.csr.indices[entries], self.csr.weights[entries], 0)
        local_ranges = [(start - first_row, stop - first_row) for start, stop in ranges]
        return SystemRows(csr, self.row_scale[rows], self.inner_product_weights[rows], local_ranges)


def _compute_partition_product(
    rows: SystemRows, operand: np.ndarray, direction: _LocalDirection
) -> tuple[np.ndarray, InnerProducts]:
    """Run `rows.multiply` or `rows.apply` on a worker."""
    rows = rows._replace(csr=make_csr(*rows.csr))
    product = np.empty((len(rows.row_scale), operand.shape[1]))
    if direction is None:
        rows.multiply(operand, product)
        return product, []
    if isinstance(direction, slice):
        direction = operand[direction]
    return product, rows.apply(direction, operand, product)


class ClusterSystemRows:
    """`SystemRows` with a partition for each thread of a cluster. A product transfers only vectors."""

    def __init__(self, rows: SystemRows, client: DaskClient) -> None:
        ranges_per_partition = math.ceil(len(rows.ranges) / count_threads(client))
        range_groups = [rows.ranges[start:stop] for start, stop in split_range(len(rows.ranges), ranges_per_partition)]
        self._client = client
        self._row_slices = [slice(ranges[0][0], ranges[-1][1]) for ranges in range_groups]
        self.partitions = [
            SharedValue(client, rows.select_ranges(ranges), slot) for slot, ranges in enumerate(range_groups)
        ]

    def multiply(self, values: np.ndarray, product: np.ndarray) -> None:
        self._compute_product(values, [None] * len(self._row_slices), product)

    def apply(self, direction: np.ndarray, operand: np.ndarray, matvec: np.ndarray) -> InnerProducts:
        if direction is operand:  # The workers receive the operand anyway.
            return self._compute_product(operand, self._row_slices, matvec)
        return self._compute_product(operand, [direction[rows] for rows in self._row_slices], matvec)

    def _compute_product(
        self, operand: np.ndarray, directions: Sequence[_LocalDirection], product: np.ndarray
    ) -> InnerProducts:
        shared_operand = SharedValue(self._client, operand)
        calls = [
            (partition, shared_operand, direction)
            for partition, direction in zip(self.partitions, directions, strict=True)
        ]
        results = map_tasks(self._client, _compute_partition_product, calls)
        inner_products = []
        for rows, (partition_product, partition_inner_products) in zip(self._row_slices, results, strict=True):
            product[rows] = partition_product
            inner_products += partition_inner_products
        return inner_products
