import fastgraph as fg

TRAIN_EDGES = [("a", "b"), ("b", "c"), ("c", "d")]


def get_matched_checks(audit):
    return {row["check"]: (row["count"], row["verdict"]) for row in audit.rows if row["count"]}


def test_audit_counts_each_fault_and_note():
    positives = [("b", "a"), ("a", "c"), ("c", "a"), ("a", "z")]
    negatives = iter([("d", "c"), ("c", "a"), ("a", "d"), ("d", "a"), ("b", "b")])
    audit = fg.audit_split(TRAIN_EDGES, positives, negatives, validation=[("z", "a")])
    assert not audit.ok
    assert get_matched_checks(audit) == {
        "test edges that are training edges": (1, "fault"),
        "test edges that are validation edges": (1, "fault"),
        "test edges that are repeats": (1, "fault"),
        "test edges that have an end with no training edge": (1, "note"),
        "test negatives that are training edges": (1, "fault"),
        "test negatives that are test edges": (1, "fault"),
        "test negatives that are repeats": (1, "note"),
        "test negatives that are self-loops": (1, "fault"),
        "validation edges that have an end with no training edge": (1, "note"),
    }


def test_reversed_training_edge_is_only_a_note_in_directed_graph():
    audit = fg.audit_split(TRAIN_EDGES, [("b", "a")], directed=True)
    assert get_matched_checks(audit) == {"test edges that are training edges turned round": (1, "note")}


def test_swapped_ids_are_a_different_pair_in_bipartite_graph():
    assert fg.audit_split([(1, 2), (2, 3), (3, 1)], [(2, 1)], bipartite=True).ok
