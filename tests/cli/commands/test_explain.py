from tests.data import get_data_path


def test_explain_finds_nodes_by_code_in_any_letter_case(cli):
    get_data_path("openflights")
    assert cli.read_json("explain openflights lhr LGW")[0]["code"] == "GIB"
