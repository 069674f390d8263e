"""Tables of edges, pairs, labels and features, as delimited text or in a typed format.

`reader.TableReader` reads one partition. It gets batches of columns from `delimited` (text and xlsx) or `typed`
(Parquet, Arrow and JSON), and the meaning of each column from `inference`. `edges` builds a graph from those batches,
and `node_data` matches them to an existing graph.
"""
