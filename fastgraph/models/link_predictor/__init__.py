"""`LinkPredictor`, a classifier of node pairs."""
