import io
from pathlib import Path

import fastgraph as fg


def test_score_keeps_input_order_and_matches_library(cli, monkeypatch):
    pairs = [("n3", "n1"), ("n0", "n70"), ("n3", "n1")]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"n3 n1\nn0 n70\nn3 n1\n")))
    frame = cli.read_frame("score edges.csv - -m aa,cn -m katz:beta=0.1,max_length=2 --threads 1")
    expected = fg.score_pairs(fg.read_graph("edges.csv"), pairs, ["aa", "cn", "katz:beta=0.1,max_length=2"])
    assert frame.values.tolist() == [[*pair, *scores] for pair, scores in zip(pairs, expected, strict=True)]


def test_table_footer_flags_apply_to_pairs(cli):
    Path("sums.csv").write_text("from,to\na,1\nb,2\nTotal,2\n")
    command = "score sums.csv sums.csv --no-footer"
    assert len(cli.read_json(f"{command} --table-footer")) == 2
    assert len(cli.read_json(f"{command} --no-table-footer")) == 3


def test_community_columns_select_columns_of_communities(cli):
    Path("nodes.csv").write_text("age,club,who\n" + "".join(f"{node},{node // 40},n{node}\n" for node in range(80)))
    command = "score edges.csv edges.csv -m cn_soundarajan_hopcroft --communities nodes.csv"
    assert "--community-columns" in cli.read_error(command)
    assert cli.read_json(f"{command} --community-columns who club")
