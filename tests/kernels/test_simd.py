import pytest
from llvmlite.binding import get_host_cpu_features

from tests.processes import run_python

VECTORIZED_KERNELS_SCRIPT = r"""
import io
import fastgraph as fg
edges = fg.datasets.chung_lu(2000, 20_000).edges()
graph = fg.read_graph(io.StringIO("".join(f"{source},{target}\r\n" for source, target in edges)))
links = fg.recommend(graph, 5)
print(links.target.sum(), links.score.sum(), fg.score_pairs(graph, graph.edges()).sum())
print(fg.propagate_labels(graph, {0: 0, 1: 1, 2: 2}).scores.sum())
print(fg.split_edges(graph, 0.5).train.edges().sum(axis=0))
"""
PROCESSORS = [("generic", "")]
if get_host_cpu_features().get("avx2"):
    PROCESSORS.append(("haswell", "+avx,+avx2"))


@pytest.fixture(scope="module")
def native_output():
    return run_python(VECTORIZED_KERNELS_SCRIPT)


@pytest.mark.parametrize(("processor", "features"), PROCESSORS)
def test_results_are_equal_on_processor_with_narrower_vectors(processor, features, native_output):
    environment = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features}
    assert run_python(VECTORIZED_KERNELS_SCRIPT, env=environment) == native_output
