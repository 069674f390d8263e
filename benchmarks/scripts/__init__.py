"""The peers' implementations that also run as separate processes. They must not import fastgraph."""
