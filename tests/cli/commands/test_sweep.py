from pathlib import Path


def test_label_sweep_writes_rows_and_plot(cli):
    rows = cli.read_json("sweep disassortative --over two-step=no,yes --repeats 2 --plot plot.svg")["rows"]
    assert [round(row["accuracy"]) for row in rows] == [0, 1]
    assert "<svg" in Path("plot.svg").read_text("utf-8")


def test_link_sweep_has_row_per_setting_method_and_negative_kind(cli):
    assert len(cli.read_json("sweep edges.csv --over test_fraction=0.1,0.2 -m cn")["rows"]) == 8


def test_sweep_splits_by_time_unless_random_split_is_set(cli):
    command = "sweep edges.csv --time km --over test_fraction=0.1 -m aa --repeats 1"
    time_split_output = cli.run(command)
    assert "adamic_adar" in time_split_output
    assert time_split_output != cli.run(f"{command} --random-split")
