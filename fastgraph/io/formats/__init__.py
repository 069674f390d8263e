"""A reader for each file format that describes a whole graph and is not a table."""
