import numpy as np

from fastgraph.models.link_predictor.random_vectors import generate_random_signs


def test_random_signs_match_splitmix64_reference_values():
    words = np.packbits(generate_random_signs(2, 64) > 0, axis=1).view("<u8")
    assert words.ravel().tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
