"""The rules that infer a table's schema. They are numbered as in docs/files.md, and each clause is one function.

1. `separator`: the separator.
2. `other_lines` and `totals`: titles and comments above the table, and totals below it.
3. `header` and `default_header`: whether the first row is a header.
4. `endpoints`: endpoint columns that are named as a pair.
5. `endpoints` and `non_edge_tables`: endpoint columns without such names.
6. `declarations`: a graph kind that the file declares.
7. `graph_kind` and `endpoint_statistics`: a graph kind that the ids show.
8. `node_columns`: the node, label and score columns.

`text_layout` applies rules 1 to 3, and `columns` applies rules 4, 5 and 8. `evidence` describes the sampled values.
"""
