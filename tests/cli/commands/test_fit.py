def test_saved_model_scores_like_newly_fitted_model(cli):
    cli.run("fit edges.csv -o model.fgm")
    command = "recommend edges.csv --node n1"
    assert cli.run(f"{command} --model model.fgm") == cli.run(f"{command} -m learned")
