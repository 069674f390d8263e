import pytest


@pytest.fixture(autouse=True)
def split_directory(cli):
    cli.run("split edges.csv -o split --seed 3 --validation-fraction 0.1")


def test_audit_accepts_split_without_leak(cli):
    assert "No leak" in cli.run("audit split/train.fg --test split/test.csv --test-negatives split/negatives.csv")


def test_test_edges_in_training_graph_fail_audit_and_evaluation(cli):
    stdout = cli.run("audit edges.csv --test split/test.csv", expected_status=1)
    assert "Fault: test edges that are training edges" in stdout
    assert "cannot be trusted" in cli.read_error("evaluate edges.csv --test split/test.csv")
