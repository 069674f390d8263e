"""Option groups that several commands share. Each module adds its options to a parser, and loads what they name."""
