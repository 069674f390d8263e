"""Public networks, which are downloaded once and cached, and random graph generators."""

from fastgraph.datasets.generators import BLOCK_MODELS, block_model, chung_lu, clustered
from fastgraph.datasets.netzschleuder_data import netzschleuder
from fastgraph.datasets.openflights_data import openflights

__all__ = ["BLOCK_MODELS", "block_model", "chung_lu", "clustered", "netzschleuder", "openflights"]
