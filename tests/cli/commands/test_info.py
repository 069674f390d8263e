from pathlib import Path


def test_info_mentions_flag_for_ignored_column(cli):
    assert "--weight reads one as weights" in cli.run("info edges.csv")


def test_footer_flags_resolve_ambiguous_last_row(cli):
    Path("sums.csv").write_text("from,to\na,1\nb,2\nTotal,2\n")
    assert "    --no-footer    #" in cli.read_error("info sums.csv")
    assert cli.read_json("info sums.csv --footer")["edges"] == 2
    assert cli.read_json("info sums.csv --no-footer")["edges"] == 3
