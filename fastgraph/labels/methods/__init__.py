"""The methods that `classify_nodes` selects among. Each is a `ClassScorer`."""
