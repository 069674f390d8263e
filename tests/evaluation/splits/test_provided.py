import collections
import io
import json

import numpy as np
import pandas as pd
import pytest

import fastgraph as fg
from fastgraph.cli import main

TRAIN_EDGES = [("a", "b"), ("b", "c"), ("c", "d")]
Cell = collections.namedtuple("Cell", "row column")


def test_new_test_nodes_are_added_to_training_graph():
    split = fg.Split.from_edges([(5, 7), (7, 9)], [(1, 5)], weights=[2, 3])
    assert split.train.nodes.tolist() == [1, 5, 7, 9]
    assert split.train.degree(weighted=True).tolist() == [0, 2, 5, 3]


def test_test_ids_of_another_type_are_rejected():
    with pytest.raises(fg.InputError, match="must match in type"):
        fg.audit_split([(5, 7), (7, 9)], [("5", "7")])


@pytest.mark.parametrize("ids", ["abcd", [(0, index) for index in range(4)]], ids=["text", "tuples"])
def test_nested_lists_are_rows_of_negatives(ids):
    a, b, c, d = ids
    split = fg.Split.from_edges([(a, b), (b, c), (c, d)], [(a, c)], [[(a, d), (b, d)]])
    assert split.per_positive == 2
    assert split.train.n_nodes == 4
    assert split.negatives.tolist() == [[a, d], [b, d]]


@pytest.mark.parametrize("make_id", [tuple, Cell._make], ids=["tuples", "named tuples"])
def test_pairs_of_tuple_ids_are_not_rows_of_negatives(make_id):
    a, b, c, d = (make_id([0, index]) for index in range(4))
    assert fg.Split.from_edges([(a, b), (b, c), (c, d)], [(a, c)], [(a, d)]).negatives.tolist() == [[a, d]]


def test_rows_of_negatives_must_have_equal_length():
    with pytest.raises(fg.InputError, match="must have 2 pairs"):
        fg.audit_split(TRAIN_EDGES, [("a", "c"), ("b", "d")], [[("a", "d"), ("b", "d")], [("a", "d")]])


class TestLabeledTestPairs:
    split = fg.split_edges(fg.datasets.clustered(1500, 1500))
    frame = pd.DataFrame([*split.positives, *split.negatives], columns=["source", "target"])
    is_edge = (np.arange(len(frame)) < len(split.positives)).astype(int)

    @pytest.fixture
    def expected_auc(self):
        return fg.evaluate_links(self.split, "ra").rows[0]["auc"]

    @pytest.mark.parametrize("label_values", [(0, 1), (False, True), (-1, 1), ("no", "yes"), ("0.00", "1.00")])
    @pytest.mark.parametrize("table_format", ["frame", "csv", "parquet"])
    def test_rows_labeled_zero_are_negatives(self, table_format, label_values, expected_auc):
        table = self.frame.assign(Label=np.array(label_values)[self.is_edge])
        if table_format == "csv":
            table = fg.read_pairs(io.StringIO(table.to_csv(index=False)))
        elif table_format == "parquet":
            table = fg.read_pairs(io.BytesIO(table.to_parquet()))
        assert fg.evaluate_links(fg.Split.from_edges(self.split.train, table), "ra").rows[0]["auc"] == expected_auc

    def test_command_line_reads_label_column(self, expected_auc, tmp_path, monkeypatch, capfd):
        monkeypatch.chdir(tmp_path)
        self.split.train.save("train.fg")
        self.frame.assign(label=self.is_edge).to_csv("test.csv", index=False)
        assert main(["evaluate", "train.fg", "--test", "test.csv", "-m", "ra", "--json"]) == 0
        assert json.loads(capfd.readouterr().out)["rows"][0]["auc"] == expected_auc

    def test_label_with_two_unknown_values_is_ambiguous(self):
        with pytest.raises(fg.InputError, match="marks some pairs as non-edges"):
            fg.Split.from_edges(self.split.train, self.frame.assign(label=np.where(self.is_edge, "real", "fake")))

    @pytest.mark.parametrize("header", [True, False])
    def test_other_binary_column_is_ambiguous(self, header):
        text = self.frame.assign(flag=self.is_edge).to_csv(index=False, header=header)
        with pytest.raises(fg.InputError, match="marks some pairs as non-edges"):
            fg.Split.from_edges(self.split.train, fg.read_pairs(io.StringIO(text)))
