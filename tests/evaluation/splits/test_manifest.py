import json

import pytest

import fastgraph as fg
from fastgraph.cli import main


@pytest.mark.parametrize(("negatives", "method"), [("hard", "ra"), ("hard", "learned"), ("degree", "learned")])
def test_split_directory_gives_same_metrics_as_direct_evaluation(negatives, method, tmp_path, monkeypatch, capfd):
    def run_evaluation(arguments):
        assert main(f"evaluate {arguments} -m {method} --json".split()) == 0
        row = json.loads(capfd.readouterr().out)["rows"][0]
        del row["negatives"]  # Saved negatives are reported as "given".
        return row

    monkeypatch.chdir(tmp_path)
    fg.datasets.clustered(150, 90).save("graph.fg")
    assert main(f"split graph.fg --negatives {negatives} -o split".split()) == 0
    expected = run_evaluation(f"graph.fg --negatives {negatives} --repeats 1")
    assert run_evaluation("split") == expected
    assert run_evaluation("split/train.fg --test split/test.csv --test-negatives split/negatives.csv") == expected
