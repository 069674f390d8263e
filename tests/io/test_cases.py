"""Small files of the kinds that were once misread. `cases/expected.json` gives the correct graph for each."""

import json
import shlex
from pathlib import Path

import pytest

import fastgraph as fg
from fastgraph.cli import main
from tests.io.helpers import describe_graph

DIRECTORY = Path(__file__).parent / "cases"
CASES = json.loads((DIRECTORY / "expected.json").read_text())
RESOLVING_OPTIONS = {
    "adjacency_list.txt": {"format": "adjlist"},
    "no_banner.mtx": {"format": "text"},
    "stray_quotes.csv": {"quote": ""},
}
AMBIGUOUS_CASES = [
    "years_named_from_to.csv",
    "numeric_triples.txt",
    "paired_columns.tsv",
    "user_video.csv",
    "headerless_ratings.data",
    "node_named_mean.csv",
]


def get_expected_graph(name):
    return tuple(CASES[name].get(key) for key in ("kind", "node_count", "edge_count"))


@pytest.mark.parametrize("name", CASES)
def test_case_gives_the_expected_graph_or_names_its_cause(name):
    case = CASES[name]
    try:
        graph = fg.read_graph(DIRECTORY / name, **case.get("options", {}))
    except fg.InputError as error:
        assert (case.get("error_naming") or case["or_error_naming"]) in str(error)
    else:
        assert describe_graph(graph) == get_expected_graph(name)


@pytest.mark.parametrize(("name", "options"), RESOLVING_OPTIONS.items())
def test_option_in_the_message_resolves_the_case(name, options):
    ((option, value),) = options.items()
    with pytest.raises(fg.InputError, match=f"{option}={value!r}"):
        fg.read_graph(DIRECTORY / name)
    assert describe_graph(fg.read_graph(DIRECTORY / name, **options)) == get_expected_graph(name)


@pytest.mark.parametrize("name", AMBIGUOUS_CASES)
def test_every_suggestion_works_in_python_and_in_the_shell(name, capsys):
    path = str(DIRECTORY / name)
    with pytest.raises(fg.AmbiguousInputError) as raised:
        fg.read_graph(path)
    assert Path(path).read_text().splitlines()[0] in str(raised.value)
    graphs = [describe_graph(fg.read_graph(path, **options)) for options in raised.value.readings.values()]
    assert get_expected_graph(name) in graphs

    assert main(["info", path]) == 1
    suggestions = capsys.readouterr().err.partition("Pass one of:\n")[2].splitlines()
    for suggestion, expected in zip(suggestions, graphs, strict=True):
        assert main(["info", path, "--json", *shlex.split(suggestion, comments=True)]) == 0
        summary = json.loads(capsys.readouterr().out)
        assert (summary["kind"], summary["nodes"], summary["edges"]) == expected


def test_info_shows_the_schema(capsys):
    main(["info", str(DIRECTORY / "typed_header.kg"), "--json"])
    assert json.loads(capsys.readouterr().out)["schema"] == {
        "format": "text",
        "separator": "\t",
        "header": True,
        "source": "head_id:token",
        "target": "tail_id:token",
    }
    main(["info", str(DIRECTORY / "double_colon.dat"), "--time", "3"])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["separator", "'::'"] in lines
    assert ["time", "column", "3"] in lines


def test_suggestions_for_another_table_work_in_the_shell(tmp_path, capsys):
    (tmp_path / "edges.csv").write_text("1,2\n2,3\n3,4\n")
    (tmp_path / "labels.csv").write_text("node,home town,party\n1,a,p\n4,b,q\n")
    command = ["classify", str(tmp_path / "edges.csv"), str(tmp_path / "labels.csv"), "--alpha", "0.5"]
    assert main(command) == 1
    suggestions = capsys.readouterr().err.partition("Pass one of:\n")[2].splitlines()
    for suggestion, expected_class in zip(suggestions, "ap", strict=True):
        assert main([*command, *shlex.split(suggestion, comments=True)]) == 0
        assert f"2,{expected_class}," in capsys.readouterr().out
