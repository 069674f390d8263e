from pathlib import Path

import pytest


@pytest.mark.parametrize("options", ["", "--alpha 0.5", "-m harmonic"])
def test_classify_recovers_communities(cli, options):
    frame = cli.read_frame(f"classify edges.csv labels.csv {options}")
    expected = ["a" if int(node.removeprefix("n")) < 40 else "b" for node in frame.node]
    assert (frame["class"] == expected).mean() > 0.95


def test_unknown_feature_id_error_names_flag(cli):
    Path("nodes.csv").write_text("age,club,who\n" + "".join(f"{node},{node // 40},n{node}\n" for node in range(80)))
    assert "--feature-id" in cli.read_error("classify edges.csv labels.csv --features nodes.csv --feature-id nobody")
