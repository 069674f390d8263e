"""Large dependencies are imported only when they are needed. `make lint` checks the layers."""

import fastgraph
from tests.processes import run_python


def test_every_public_name_can_be_imported():
    assert all(getattr(fastgraph, name) is not None for name in fastgraph.__all__)


def test_core_functions_import_no_optional_or_slow_dependency():
    code = """
import sys
import fastgraph as fg

assert "numba" not in sys.modules
graph, labels = fg.datasets.block_model("mixed")
fg.evaluate_links(graph)
fg.recommend(graph)
fg.propagate_labels(graph, labels)
print({"sklearn", "matplotlib", "torch", "dask", "pandas", "networkx"} & set(sys.modules))
"""
    stdout, _ = run_python(code)
    assert stdout == "set()\n"
