"""Choice and validation of a node classification method on held-out labels."""
