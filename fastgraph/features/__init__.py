"""Node features: alignment with a graph, encoding, similarity, and aggregation over neighbors."""
