import numpy as np

from fastgraph.models.boosting import export_trees, predict_log_odds


def test_exported_trees_match_scikit_learn(default_predictor):
    rows = default_predictor.pair_features(np.transpose(np.triu_indices(60, 1)))
    classifier = default_predictor.classifier_
    trees, _ = export_trees(classifier, rows.shape[1])
    np.testing.assert_allclose(predict_log_odds(trees, rows), classifier.decision_function(rows), atol=1e-12)
