import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from relocus.core.base.fdr import benjamini_hochberg


@given(st.lists(st.floats(1e-12, 1) | st.sampled_from([0, 0.01, 1, np.nan])))
def test_q_is_scipys_over_the_tests_that_have_a_p(values):
    p = np.array(values, float)
    expected = p.copy()
    known = ~np.isnan(p)
    expected[known] = false_discovery_control(p[known])
    np.testing.assert_allclose(benjamini_hochberg(p), expected, rtol=1e-14)


def test_a_weight_divides_p_and_one_of_zero_calls_nothing():
    q = benjamini_hochberg(np.array([0.02, 0, 0.9]), np.array([2, 0, 0.5]))
    np.testing.assert_allclose(q, [0.03, 1, 1])
