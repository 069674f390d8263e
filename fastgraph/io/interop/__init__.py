"""Import graphs from other libraries, with one module for each. `fastgraph.graph.export` converts the other way.

Every importer keeps the order of the nodes, the direction, and weights that are named "weight".
"""
