def test_convert_preserves_graph_statistics(cli):
    expected = cli.read_json("info edges.csv --weight KM --directed")
    assert (expected["nodes"], expected["kind"], expected["ids"]) == (80, "weighted, directed", "text")

    cli.run("convert edges.csv --weight km --directed -o graph.fg")
    assert cli.read_json("info graph.fg") == expected | {"schema": {"format": "stored"}}

    cli.run("convert graph.fg -o graph.parquet")
    schema = {"format": "parquet", "header": True, "source": "source", "target": "target", "weight": "weight"}
    actual = cli.read_json("info graph.parquet --weight weight --directed")
    assert actual == expected | {"cleaning": {}, "schema": schema}
