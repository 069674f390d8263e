"""`Graph`, its CSR arrays, and operations on node indices."""
