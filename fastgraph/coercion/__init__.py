"""Convert users' ids, times and classes to typed columns. Files and Python input share these rules."""
