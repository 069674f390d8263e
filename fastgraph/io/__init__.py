"""Reading and writing files, and exchanging graphs with other libraries.

Imports point down this list:

- `read`, `read_pairs`, `read_labels`, `read_features`, `convert` and `write` are the entry points.
- `formats` reads the formats that describe a whole graph, such as GraphML.
- `tables` reads tables, and `tables.inference` infers their schema.
- `partitions` lists the files of an input, `sources` opens each, and `format_detection` identifies its format.
"""
