import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite.binding import get_host_cpu_features

from deogen.features.esm_avx2 import Product

pytestmark = pytest.mark.skipif(not get_host_cpu_features().get("avx2"), reason="needs AVX2")

SHAPES = {
    "bell": lambda random, shape: random.normal(size=shape),
    "loud": lambda random, shape: random.standard_cauchy(shape),
    # Parallel vectors give the largest sums, and pairs of peaks the largest pairs of products.
    "parallel": lambda random, shape: np.ones(shape) * random.choice([-3, 3], (shape[0], 1)),
    "peaks": lambda _, shape: np.ones(shape) * (np.arange(shape[1]) % 128 < 2),
    "one sum": lambda _, shape: np.ones(shape) * (np.arange(shape[1]) % 4 < 2),
    "zero": lambda _, shape: np.zeros(shape),
}
shapes = st.sampled_from(sorted(SHAPES))


@given(shapes, shapes, st.integers(1, 9), st.integers(1, 40), st.integers(1, 400))
def test_a_product_is_near_the_exact_one_and_never_overflows(left, right, count, outputs, width):
    random = np.random.default_rng(width)
    rows = SHAPES[left](random, (count, width)).astype(np.float32)
    weight = SHAPES[right](random, (outputs, width)).astype(np.float32)
    bias = random.normal(size=outputs).astype(np.float32)
    largest = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(weight, axis=1))
    error = np.abs(Product(weight, bias)(rows) - (rows.astype(float) @ weight.T + bias))
    assert (error <= 0.05 * largest + 1e-5).all()


def test_the_typical_error_is_two_percent():
    rows, weight = np.random.default_rng(0).normal(size=(2, 64, 1280)).astype(np.float32)
    exact = rows @ weight.T
    assert (Product(weight, np.zeros(64, np.float32))(rows) - exact).std() < 0.021 * exact.std()
