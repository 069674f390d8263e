"""The jobs as an expert writes them with NumPy and SciPy, on symmetric CSR matrices with the ids 0..n-1.

A `pattern` is an adjacency matrix with Boolean values.
"""

import numpy as np
from scipy import sparse

RESIDUAL_TOLERANCE = 1e-6
EXCLUSION_PENALTY = 1e9  # Subtracted from the score of an existing edge to exclude it from a ranking.
PAIRS_PER_BLOCK = 20_000


def build_adjacency(source, target, n_nodes=None):
    n_nodes = n_nodes or int(max(source.max(), target.max())) + 1
    coordinates = source.astype(np.int32, copy=False), target.astype(np.int32, copy=False)
    directed = sparse.csr_array((np.ones(len(source), bool), coordinates), shape=(n_nodes, n_nodes))
    return directed + directed.T


def list_edges(matrix):
    """Return each edge once, as an (m, 2) array."""
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    is_upper = rows < matrix.indices
    return np.stack([rows[is_upper], matrix.indices[is_upper]], axis=1)


def compute_inverse_degrees(matrix):
    return 1 / np.maximum(np.diff(matrix.indptr), 1)


def normalize(matrix, row_power=0.5, column_power=0.5):
    """Return D^-row_power A D^-column_power, where D is the diagonal matrix of degrees."""
    inverse_degrees = compute_inverse_degrees(matrix)
    values = (
        np.repeat(inverse_degrees**row_power, np.diff(matrix.indptr)) * (inverse_degrees**column_power)[matrix.indices]
    )
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def sum_common_neighbors(pattern, pairs, weights):
    """Return the sum of `weights` over each pair's common neighbors, computed in blocks that fit in the cache."""
    blocks = np.array_split(pairs, len(pairs) // PAIRS_PER_BLOCK + 1)
    return np.concatenate([(pattern[block[:, 0]] * pattern[block[:, 1]]) @ weights for block in blocks])


def compute_standard_scores(pattern, pairs):
    """Return four columns: common neighbors, Adamic-Adar, resource allocation and degree product."""
    degrees = np.diff(pattern.indptr).astype(float)
    clipped_degrees = np.maximum(degrees, 2)
    weights = np.stack([np.ones(len(degrees)), 1 / np.log(clipped_degrees), 1 / clipped_degrees], axis=1)
    degree_products = degrees[pairs[:, 0]] * degrees[pairs[:, 1]]
    return np.column_stack([sum_common_neighbors(pattern, pairs, weights), degree_products])


def compute_ranking_metrics(positive_scores, negative_scores, k=20):
    """Return AUC, average precision, MRR and Hits@K. A tie counts as half a win."""
    positives = np.sort(positive_scores)
    negatives = np.sort(negative_scores)
    negatives_below = negatives.searchsorted(positives)
    wins = (negatives_below + negatives.searchsorted(positives, "right")) / 2
    true_positives = len(positives) - positives.searchsorted(positives)
    precisions = true_positives / (true_positives + len(negatives) - negatives_below)
    ranks = 1 + len(negatives) - wins
    return [wins.mean() / len(negatives), precisions.mean(), (1 / ranks).mean(), (positives > negatives[-k]).mean()]


def sample_non_edges(pattern, count, rng, endpoint_pool=None):
    """Return `count` distinct non-edges by rejection sampling. Endpoints are uniform, or drawn from `endpoint_pool`."""
    n_nodes = pattern.shape[0]
    keys = []
    draw_count = count
    while len(keys) < count:
        draw_count += draw_count // 4 + 16
        if endpoint_pool is None:
            endpoints = rng.integers(n_nodes, size=(2, draw_count))
        else:
            endpoints = rng.choice(endpoint_pool, (2, draw_count))
        keys = np.sort(np.minimum(*endpoints).astype(np.int64) * n_nodes + np.maximum(*endpoints))
        source, target = np.divmod(keys, n_nodes)
        is_first_occurrence = np.diff(keys, prepend=-1) > 0
        keys = keys[is_first_occurrence & (source != target) & ~pattern[source, target]]
    return np.stack(np.divmod(rng.choice(keys, count, replace=False), n_nodes), axis=1)


def make_split(pattern, positives, rng):
    """Return the training pattern without `positives`, the positives, and equally many negatives."""
    train = pattern > build_adjacency(*positives.T, pattern.shape[0])
    return train, positives, sample_non_edges(pattern, len(positives), rng)


def split_edges(pattern, edges, rng, test_fraction=0.1):
    test_indices = rng.choice(len(edges), int(test_fraction * len(edges)), replace=False)
    return make_split(pattern, edges[test_indices], rng)


def evaluate_links(pattern, edges, repeats=1, test_fraction=0.1, degree_matched=False):
    """Return the mean AUC of each standard score against uniform negatives, then against degree-matched ones."""
    rng = np.random.default_rng(0)
    aucs_by_repeat = []
    for _ in range(repeats):
        train, positives, negatives = split_edges(pattern, edges, rng, test_fraction)
        pair_sets = [positives, negatives]
        if degree_matched:
            pair_sets.append(sample_non_edges(pattern, len(positives), rng, train.indices))
        scores = compute_standard_scores(train, np.concatenate(pair_sets))
        positive_scores, *negative_score_sets = np.split(scores, len(pair_sets))
        aucs = [
            compute_ranking_metrics(positive_column, negative_column)[0]
            for negative_scores in negative_score_sets
            for positive_column, negative_column in zip(positive_scores.T, negative_scores.T, strict=True)
        ]
        aucs_by_repeat.append(aucs)
    return np.mean(aucs_by_repeat, axis=0).tolist()


def encode_one_hot(nodes, labels, shape):
    one_hot = np.zeros(shape)
    one_hot[nodes, labels] = 1
    return one_hot


def propagate_labels(normalized_matrix, one_hot, alpha):
    """Solve (I - alpha normalized_matrix) F = (1 - alpha) one_hot by conjugate gradients, one class at a time."""
    from scipy.sparse.linalg import LinearOperator, cg

    system = LinearOperator(
        normalized_matrix.shape, lambda vector: vector - alpha * (normalized_matrix @ vector), dtype=float
    )
    return np.transpose([cg(system, (1 - alpha) * column, rtol=RESIDUAL_TOLERANCE)[0] for column in one_hot.T])


def evaluate_labels(normalized_matrix, labels, rng, alpha):
    """Propagate a random fifth of the labels, and return the accuracy on the other nodes."""
    known_nodes, test_nodes = np.split(rng.permutation(len(labels)), [len(labels) // 5])
    one_hot = encode_one_hot(known_nodes, labels[known_nodes], (len(labels), labels.max() + 1))
    scores = propagate_labels(normalized_matrix, one_hot, alpha)[test_nodes]
    return np.mean((scores.argmax(axis=1) == labels[test_nodes]) & scores.any(axis=1))


def fit_boosted_trees(pattern, rng):
    """Fit the baseline link model: gradient boosting on the standard scores of a held-out tenth of the edges."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    train, positives, negatives = split_edges(pattern, list_edges(pattern), rng)
    features = compute_standard_scores(train, np.concatenate([positives, negatives]))
    y_true = np.repeat([1, 0], len(positives))
    return HistGradientBoostingClassifier(random_state=0).fit(features, y_true)


def count_leaks(pattern, positives, negatives):
    """Count the test pairs that are training edges, self-loops, or duplicates within or across the two lists."""
    source, target = np.concatenate([positives, negatives]).astype(np.int64).T
    keys = np.sort(np.minimum(source, target) * pattern.shape[0] + np.maximum(source, target))
    return int(pattern[source, target].sum() + (source == target).sum() + (np.diff(keys) == 0).sum())
