"""Label propagation at alpha 0.9, from a dict with the classes of a tenth of the nodes.

Peers start from the normalized matrix and, with integer ids, from arrays of the known labels. They stop at a relative
residual norm of 1e-6, whereas fastgraph by default converges at every node relative to that node's own scores.
"""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from threadpoolctl import threadpool_limits

import fastgraph as fg
from benchmarks import peers
from benchmarks.checks import make_tolerance_check
from benchmarks.job import Job, TimedCall, Topic
from benchmarks.scripts import with_scipy
from benchmarks.workload import Workload

ALPHA = 0.9


class PropagationWorkload(Workload):
    @cached_property
    def labels(self):
        return self.rng.integers(self.n_classes, size=self.n_nodes)

    @property
    def build_one_hot(self):
        """A function that returns the one-hot matrix of the known labels. Peers call it inside the timed call."""
        shape = self.n_nodes, self.n_classes
        if not self.has_text_ids:
            nodes = self.known_nodes
            classes = self.labels[nodes]
            return lambda: with_scipy.encode_one_hot(nodes, classes, shape)
        known_labels = self.known_labels
        encode_ids = self.encode_ids

        def build_from_text_ids():
            nodes = encode_ids(pl.Series(list(known_labels)))
            return with_scipy.encode_one_hot(nodes, np.fromiter(known_labels.values(), int), shape)

        return build_from_text_ids


job = Job(
    Topic.LABELS,
    "propagation",
    [
        *(f"{graph}, {class_count} classes" for graph in ("large", "dblp") for class_count in (2, 16)),
        *(f"{graph}, 4 classes" for graph in ("fresh", "tolokers", "uniform", "grid", "openflights")),
        "fresh, 4 classes, text ids",
        "dblp, 2 classes, text ids",
    ],
    {"fastgraph": lambda graph, known_labels: fg.propagate_labels(graph, known_labels, ALPHA).scores},
    check=make_tolerance_check(atol=1e-4),
    covers=["propagate_labels"],
    workload_class=PropagationWorkload,
)
job.add(
    "SciPy",
    lambda normalized_matrix, build_one_hot: with_scipy.propagate_labels(normalized_matrix, build_one_hot(), ALPHA),
    input_pattern="^(?!large, 16)",
)


@job.add_setup("python-graphblas")
def prepare_graphblas(normalized_matrix, build_one_hot, n_nodes):
    """Conjugate gradients with all classes in one product. Dense blocks move to and from NumPy without copies."""
    from scipy.linalg.blas import daxpy, ddot, dscal

    gb = peers.import_graphblas()
    system = gb.io.from_scipy_sparse(sparse.csr_array(sparse.eye_array(n_nodes) - ALPHA * normalized_matrix))

    def solve():
        right_hand_side = (1 - ALPHA) * build_one_hot()
        solution = np.zeros(right_hand_side.size)
        residual = right_hand_side.flatten()
        direction = right_hand_side.copy()
        product = right_hand_side * 0
        direction_matrix = gb.Matrix(float, *right_hand_side.shape)
        product_matrix = gb.Matrix(float, *right_hand_side.shape)
        squared_norm = ddot(residual, residual)
        target_squared_norm = with_scipy.RESIDUAL_TOLERANCE**2 * squared_norm
        while squared_norm > target_squared_norm:
            product.fill(0)
            direction_matrix.ss.pack_fullr(direction, take_ownership=True)
            product_matrix.ss.pack_fullr(product, take_ownership=True)
            product_matrix(gb.binary.plus) << system @ direction_matrix
            direction = direction_matrix.ss.unpack("fullr")["values"]
            product = product_matrix.ss.unpack("fullr")["values"]

            step_size = squared_norm / ddot(direction.ravel(), product.ravel())
            daxpy(direction.ravel(), solution, a=step_size)
            daxpy(product.ravel(), residual, a=-step_size)
            previous_squared_norm = squared_norm
            squared_norm = ddot(residual, residual)
            daxpy(residual, dscal(squared_norm / previous_squared_norm, direction.ravel()))
        return solution.reshape(right_hand_side.shape)

    def solve_with_serial_blas():
        # BLAS and OpenMP threads that spin on the same cores slow each other down.
        with threadpool_limits(1, "blas"):
            return solve()

    return TimedCall(solve_with_serial_blas)
