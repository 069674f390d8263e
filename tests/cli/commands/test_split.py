import pandas as pd
import pytest

SPLIT_OPTIONS = "--seed 3 --validation-fraction 0.1"


def test_single_table_has_same_test_edges_as_directory(cli):
    cli.run(f"split edges.csv -o split {SPLIT_OPTIONS}")
    table = cli.read_frame(f"split edges.csv {SPLIT_OPTIONS}")
    assert table[table.set == "test"].source.tolist() == pd.read_csv("split/test.csv").source.tolist()


def test_split_rejects_non_empty_directory(cli):
    cli.run("split edges.csv -o split")
    assert "already exists" in cli.read_error("split edges.csv -o split")


def test_external_scores_give_same_auc_as_built_in_method(cli):
    cli.run(f"split edges.csv -o split {SPLIT_OPTIONS}")
    table = cli.read_frame(f"split edges.csv {SPLIT_OPTIONS}")
    table[table.set != "train"].to_csv("pairs.csv", index=False)
    cli.run("score split/train.fg pairs.csv -o external.csv")
    split_files = "split/train.fg --test split/test.csv --test-negatives split/negatives.csv"
    external_row, built_in_row, _ = cli.read_json(f"evaluate {split_files} --scores external.csv -m ra")["rows"]
    assert (external_row["method"], external_row["auc"]) == ("external", built_in_row["auc"])


@pytest.mark.parametrize(
    ("options", "suffix"),
    [("", "csv"), ("--bipartite --format parquet", "parquet"), ("--directed --validation-fraction 0.1", "csv")],
)
class TestSplitDirectory:
    @pytest.fixture(autouse=True)
    def split_directory(self, cli, options):
        cli.run(f"split edges.csv -o split {options}")

    def test_pairs_table_is_sorted_union_of_test_edges_and_negatives(self, suffix):
        def read_rows(stem):
            read_table = pd.read_parquet if suffix == "parquet" else pd.read_csv
            return read_table(f"split/{stem}.{suffix}").values.tolist()

        assert read_rows("pairs") == sorted(read_rows("test") + read_rows("negatives"))

    def test_table_options_apply_to_external_scores(self, cli, suffix):
        scores = cli.read_frame(f"score split split/pairs.{suffix} -m degree_product")
        scores.set_axis(["a", "b", "p"], axis=1).assign(q=0).to_csv("external.csv", sep="|", index=False)
        command = "evaluate split --scores external.csv"
        external_row, *_, built_in_row = cli.read_json(f"{command} --table-columns a b p --table-sep |")["rows"]
        assert external_row == built_in_row | {"method": "external"}
        assert "--repeats cannot" in cli.read_error(f"{command} --repeats 3")

    def test_directory_is_equivalent_to_its_files(self, cli, suffix):
        split_files = f"split/train.fg --test split/test.{suffix} --test-negatives split/negatives.{suffix}"
        assert cli.read_json("evaluate split")["rows"] == cli.read_json(f"evaluate {split_files}")["rows"]
        assert cli.read_json("evaluate split --negatives degree")["rows"][0]["negatives"] == "degree"
        assert "recall" in cli.run("evaluate split --top-k")
        assert "No leak" in cli.run("audit split")
        assert "would change the input" in cli.read_error(f"evaluate split -o split/test.{suffix}")
