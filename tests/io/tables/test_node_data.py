"""What the readers of labels, features and scores share."""

import io
import random

import pytest

import fastgraph as fg
from tests.io.examples import INTEGER_GRAPH


@pytest.mark.parametrize("reader", [fg.read_labels, fg.read_features, fg.read_scores])
def test_fuzzed_table_gives_a_result_or_an_input_error(reader):
    texts = [
        b",a\n1,1\n2,0\n3,1\n4,2\n",
        b'"u" "v"\n"1" 1 2\n"2" 2 3\n"3" 3 4\n"4" 4 1\n',
        b"4 2\n1 2 3\n2 1 3\n3 1 2\n4 1 2\n",
        b"id,x,class\n1,2,1\n2,3,0\n3,4,1\n4,1,0\n",
    ]
    rng = random.Random(0)
    outcomes = set()
    for _ in range(400):
        data = bytearray(rng.choice(texts))
        for _ in range(rng.randint(0, 3)):
            offset = rng.randrange(len(data))
            data[offset : offset + rng.randint(0, 3)] = rng.choices(b'\t\n ",;#{01x\xff', k=rng.randint(0, 3))
        try:
            outcomes.add(reader(io.BytesIO(data), INTEGER_GRAPH) is not None)
        except fg.InputError:
            outcomes.add("rejected")
    assert outcomes == {True, "rejected"}
