"""Find each node's best new links with sparse-dot-topn.

The library has no mask, so the factors are stacked: [W, -penalty I] @ [A; A + I] = W A - penalty (A + I). The second
term moves each node and its neighbors below the threshold of zero.
"""

import os

from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from benchmarks.scripts.with_scipy import EXCLUSION_PENALTY


def build_left_factor(weighted_rows, sources=None):
    """`weighted_rows` has the weight of the second-to-last node of each path, for `sources` or for all nodes."""
    identity = sparse.eye_array(weighted_rows.shape[1], format="csr")
    selected_rows = identity if sources is None else identity[sources]
    return sparse.csr_matrix(sparse.hstack([weighted_rows, -EXCLUSION_PENALTY * selected_rows]))


def build_right_factor(matrix):
    identity = sparse.eye_array(matrix.shape[0], format="csr")
    return sparse.csr_matrix(sparse.vstack([matrix, matrix + identity]))


def select_top_k(left_factor, right_factor, k):
    """Return a CSR matrix with the `k` largest positive entries in each row of the product."""
    thread_count = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count()))
    return sp_matmul_topn(left_factor, right_factor, k, threshold=0.0, sort=True, n_threads=thread_count)
