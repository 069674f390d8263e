"""Node classification from a few known labels.

Inside this package, `codes` is an int32 array that holds each node's index into the sorted classes, or -1 where the
class is unknown. `A` is the adjacency matrix, `D` the diagonal matrix of node strengths, and `S = D^-1/2 A D^-1/2`.
"""
