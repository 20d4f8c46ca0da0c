import numpy as np
import pytest

from hearts_env.evaluation.intervals import Mean, Share, t_quantile


def test_t_quantiles_agree_with_scipy():
    stats = pytest.importorskip("scipy.stats")
    for degrees in (*range(1, 40), 10**3, 10**9):
        assert t_quantile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=2e-4)


def test_huge_samples_do_not_overflow():
    mean = Mean(2**40, -4, 4)
    mean.add(np.array([2**40, 3 * 2**40] * 50))
    assert (mean.value, mean.variance) == pytest.approx((2, 1 / 99))


def test_a_clean_sweep_has_the_exact_binomial_bound():
    share = Share(1)
    share.add(np.ones(20, int))
    assert share.interval() == pytest.approx((0.8316, 1), abs=1e-4)


@pytest.mark.parametrize("truth", [0.03, 0.5, 0.9])
def test_a_share_is_covered_even_near_an_end(truth):
    covered = 0
    for tosses in np.random.default_rng(0).random((2000, 40)) < truth:
        share = Share(1)
        share.add(tosses.astype(int))
        low, high = share.interval()
        covered += low <= truth <= high
    assert 0.94 <= covered / 2000 <= 0.99
