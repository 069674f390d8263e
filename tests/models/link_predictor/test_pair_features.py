"""Compare the pair features with dense linear algebra.

Each reference value is a matrix with a row for u and a column for v.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.linalg import matrix_power
from scipy import sparse

from fastgraph.features.encoding import fit_feature_encoder
from fastgraph.models.link_predictor.pair_features import PairFeatures, list_feature_names
from fastgraph.models.link_predictor.random_vectors import generate_random_signs
from tests.models.helpers import UNLIMITED_BUDGET, as_pairs
from tests.oracles import Example, divide_or_zero, generate_examples


def get_undirected_adjacency(example):
    return (example.matrix + example.matrix.T > 0).astype(float)


def normalize_rows(vectors):
    return divide_or_zero(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))


def compute_cosine_matrix(vectors):
    return normalize_rows(vectors) @ normalize_rows(vectors).T


def smooth_vectors(adjacency, vectors, step_count):
    degrees = adjacency.sum(axis=1)
    neighbor_mean = divide_or_zero(adjacency, degrees[:, None]) + np.diag(degrees == 0)
    transition = (np.eye(len(adjacency)) + neighbor_mean) / 2
    centered_vectors = vectors - degrees @ vectors / max(degrees.sum(), 1)
    return matrix_power(transition, step_count) @ centered_vectors


def compute_pair_densities(cosines):
    """Return the mean, over both endpoints, of a node's mean cosine with its five nearest other nodes."""
    other_cosines = np.where(np.eye(len(cosines)), -np.inf, cosines)
    node_densities = np.sort(other_cosines)[:, -5:].mean(axis=1)
    return (node_densities[:, None] + node_densities) / 2


def expand_to_endpoints(target_values, shape):
    """Return the `_v` and the `_u` feature for each item, which is a matrix or a vector over v."""
    features = {}
    for name, values in target_values.items():
        features[f"{name}_v"] = np.broadcast_to(values, shape)
        features[f"{name}_u"] = features[f"{name}_v"].T
    return features


def compute_structural_features(adjacency):
    """Return the features that ignore weights and direction."""
    degrees = adjacency.sum(axis=1)
    degree_products = np.outer(degrees, degrees)
    normalized_adjacency = divide_or_zero(adjacency, np.sqrt(degree_products))
    common_counts = adjacency @ adjacency
    jaccard = divide_or_zero(common_counts, degrees[:, None] + degrees - common_counts)
    off_diagonal = 1 - np.eye(len(adjacency))
    other_common_counts = common_counts * off_diagonal
    other_jaccard = jaccard * off_diagonal
    path_counts = np.maximum(other_common_counts @ adjacency, adjacency @ other_common_counts)
    four_step_returns = np.diag(matrix_power(normalized_adjacency, 4))
    distances = sparse.csgraph.shortest_path(adjacency, unweighted=True)
    component_sizes = np.isfinite(distances).sum(axis=1)
    target_values = {
        "degree": degrees,
        "neighbor_degree": divide_or_zero(adjacency @ degrees, degrees),
        "return_2": np.diag(matrix_power(normalized_adjacency, 2)),
        "return_4": four_step_returns,
        "clustering": divide_or_zero(np.diag(matrix_power(adjacency, 3)), degrees * (degrees - 1)),
        "twin": (jaccard * adjacency).max(axis=1),
        "covered": divide_or_zero((other_common_counts > 0) @ adjacency, degrees),
        "closest": (other_jaccard[:, :, None] * adjacency).max(axis=1),
        "alike": other_jaccard**2 @ adjacency,
        "mean_alike": divide_or_zero(other_jaccard**2 @ adjacency, degrees),
        "closed": divide_or_zero(adjacency * common_counts, degrees) @ adjacency,
    }
    features = {
        "degree_product": degree_products,
        "distance": np.where(np.isfinite(distances), distances, 2000),
        "smaller_component": np.minimum.outer(component_sizes, component_sizes),
        "larger_component": np.maximum.outer(component_sizes, component_sizes),
        "common_neighbors": common_counts,
        "adamic_adar": divide_or_zero(adjacency, np.log(np.maximum(degrees, 1))) @ adjacency,
        "resource_allocation": divide_or_zero(adjacency, degrees) @ adjacency,
        "jaccard": jaccard,
        "hub_promoted": divide_or_zero(common_counts, np.minimum.outer(degrees, degrees)),
        "flow_3": matrix_power(normalized_adjacency, 3) * np.sqrt(degree_products),
        "path_density": divide_or_zero(path_counts, degree_products),
    }
    for length in range(2, 8):
        features[f"walk_{length}"] = matrix_power(normalized_adjacency, length)
    mean_returns = np.sqrt(np.outer(four_step_returns, four_step_returns))
    for length in 3, 4:
        features[f"walk_{length}_relative"] = divide_or_zero(features[f"walk_{length}"], mean_returns)
    return features | expand_to_endpoints(target_values, adjacency.shape)


def compute_squared_jaccard_sums(adjacency):
    """Sum, over the predecessors z of v other than u, the squared Jaccard index of the successors of u and z."""
    common_counts = adjacency @ adjacency.T
    degrees = adjacency.sum(axis=1)
    jaccard = divide_or_zero(common_counts, degrees[:, None] + degrees - common_counts)
    return (jaccard * (1 - np.eye(len(adjacency)))) ** 2 @ adjacency


def compute_weight_and_direction_features(example):
    is_edge = example.matrix > 0
    weights = example.matrix / (np.median(example.matrix[is_edge]) if is_edge.any() else 1)
    forward_step = divide_or_zero(weights, weights.sum(axis=1)[:, None])
    backward_step = divide_or_zero(weights.T, weights.sum(axis=0)[:, None])
    features = {
        "reciprocal": is_edge.T,
        "arrival_3_v": forward_step @ backward_step @ forward_step,
        "arrival_3_u": (backward_step @ forward_step @ backward_step).T,
        "directed_alike_v": compute_squared_jaccard_sums(is_edge.astype(float)),
        "directed_alike_u": compute_squared_jaccard_sums(is_edge.T.astype(float)).T,
    }
    weights_by_prefix = {"out_": weights, "in_": weights.T} if example.directed else {"": weights}
    total_strengths = sum(rows.sum(axis=1) for rows in weights_by_prefix.values())
    for prefix, rows in weights_by_prefix.items():
        degrees = (rows > 0).sum(axis=1)
        strengths = rows.sum(axis=1)
        target_values = {
            f"{prefix}degree": degrees,
            f"{prefix}share": divide_or_zero(degrees, (is_edge | is_edge.T).sum(axis=1)),
            f"{prefix}strength": strengths,
            f"{prefix}mean_weight": divide_or_zero(strengths, degrees),
        }
        features |= expand_to_endpoints(target_values, weights.shape)
        for target_prefix, target_rows in weights_by_prefix.items():
            features[f"{prefix}{target_prefix}overlap"] = divide_or_zero(rows, total_strengths) @ target_rows.T
    return features


@settings(max_examples=30)
@given(generate_examples(smallest=4, largest=24))
def test_graph_features_match_dense_algebra(example):
    graph = example.graph
    indices = np.argwhere(example.is_valid_pair)
    adjacency = get_undirected_adjacency(example)
    if not (graph.directed or graph.bipartite):  # u is the endpoint of lower rank.
        degrees = adjacency.sum(axis=1)
        sort_keys = list(zip(degrees, adjacency @ degrees, range(len(adjacency)), strict=True))
        indices = np.array([(u, v) for u, v in indices if sort_keys[u] < sort_keys[v]])
    expected = compute_weight_and_direction_features(example) | compute_structural_features(adjacency)
    columns = PairFeatures(graph, None, UNLIMITED_BUDGET).compute_columns(as_pairs(indices))
    assert list(columns) == list_feature_names(graph, None)
    for name, values in columns.items():
        if not name.startswith("diffusion"):
            np.testing.assert_allclose(values, expected[name][*indices.T], rtol=2e-5, atol=1e-7, err_msg=name)


@pytest.mark.parametrize("kind", ["directed", "weighted directed"])
def test_directed_overlaps_at_hubs_match_dense_algebra(kind):
    example = Example(0, 400, 0.02, kind, hubs=6)
    indices = np.argwhere(example.is_valid_pair)[::23]
    columns = PairFeatures(example.graph, None, budget=8).compute_columns(as_pairs(indices))
    expected = compute_weight_and_direction_features(example)
    for name in "out_out_overlap", "out_in_overlap", "in_out_overlap", "in_in_overlap":
        np.testing.assert_allclose(columns[name], expected[name][*indices.T], rtol=1e-5, err_msg=name)


def test_diffusion_and_node_features_match_dense_algebra():
    node_count = 60
    example = Example(1, node_count, 0.04, "directed")
    adjacency = get_undirected_adjacency(example)
    degrees = adjacency.sum(axis=1)
    indices = np.argwhere(example.is_valid_pair)
    u, v = indices.T
    word_counts = (np.random.default_rng(0).random((node_count, 40)) < 0.1).astype(np.float32)
    content = fit_feature_encoder(word_counts, np.random.default_rng(0)).encode_features(word_counts)
    columns = PairFeatures(example.graph, content, UNLIMITED_BUDGET).compute_columns(as_pairs(indices))

    random_vectors = generate_random_signs(node_count, 64) / np.sqrt(np.maximum(degrees, 1))[:, None]
    tf_idf = normalize_rows(word_counts * np.log((node_count + 1) / np.maximum(word_counts.sum(axis=0), 1)))
    vectors = {"feature_cosine": tf_idf, "smoothed_cosine_0": tf_idf - tf_idf.mean(axis=0)}
    for step_count in 2, 8, 32:
        vectors[f"diffusion_{step_count}"] = smooth_vectors(adjacency, random_vectors, step_count)
    for step_count in 1, 3, 8:
        vectors[f"smoothed_cosine_{step_count}"] = smooth_vectors(adjacency, content.vectors, step_count)
    cosines = {name: compute_cosine_matrix(rows) for name, rows in vectors.items()}
    for name, expected in cosines.items():
        np.testing.assert_allclose(columns[name], expected[u, v], atol=1e-4, err_msg=name)

    sparse_cosines = cosines["feature_cosine"]
    component_cosines = cosines["smoothed_cosine_0"]
    smoothed_cosines = cosines["smoothed_cosine_3"]
    relative_features = {
        "relative_cosine": divide_or_zero(sparse_cosines, compute_pair_densities(sparse_cosines)),
        "cosine_margin": component_cosines - compute_pair_densities(component_cosines),
        "relative_distance": (1 - smoothed_cosines) / (1.001 - compute_pair_densities(smoothed_cosines)),
    }
    for name, expected in relative_features.items():
        np.testing.assert_allclose(columns[name], expected[u, v], rtol=1e-3, atol=1e-3, err_msg=name)

    neighborhood_cosines = normalize_rows(vectors["smoothed_cosine_3"]) @ content.vectors.T
    neighborhood_features = {
        "fits_around": neighborhood_cosines,
        "fits_in": np.diag(neighborhood_cosines)[:, None] * np.ones(node_count),
        "best_cosine_around": (adjacency[:, :, None] * sparse_cosines).max(axis=1),
        "mean_cosine_around": divide_or_zero(adjacency @ sparse_cosines, degrees[:, None]),
    }
    for name, expected in neighborhood_features.items():
        np.testing.assert_allclose(columns[f"{name}_u"], expected[u, v], atol=1e-5, err_msg=name)
        np.testing.assert_allclose(columns[f"{name}_v"], expected[v, u], atol=1e-5, err_msg=name)
