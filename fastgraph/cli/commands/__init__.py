"""One module per command. Each has `add_parser`, which declares the options, and `run_command`, which uses them."""
