"""The linear solver of label propagation."""
