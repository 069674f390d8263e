import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import fastgraph as fg

FIELD = st.integers(0, 4)


def list_events(graph):
    events = graph.events
    return list(zip(events.time, events.source, events.target, events.weight, strict=True))


@given(st.lists(st.tuples(FIELD, FIELD, FIELD, FIELD), min_size=1, max_size=200))
def test_events_are_sorted_by_time_source_target_and_weight(rows):
    times, sources, targets, weights = np.transpose(rows)
    graph = fg.Graph.from_edges(np.stack([sources, targets], axis=1), 5, weights, directed=True, times=times)
    non_loops = [(time, source, target, weight) for time, source, target, weight in rows if source != target]
    reversed_rows = [(time, target, source, weight) for time, source, target, weight in non_loops]
    assert list_events(graph) == sorted(non_loops)
    assert list_events(graph.reversed()) == sorted(reversed_rows)
