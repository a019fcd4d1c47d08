import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.common.errors import InputError
from qblue.experiments.plateau import Curve, Estimate, analyse
from qblue.experiments.plateau.estimates import holm

from .synthetic import DELAY, FLOOR, agent, covers, step_curve

NEVER = 1000


def plateauing_at(*episodes, length=100):
    return [step_curve(episode - DELAY, length) for episode in episodes]


def test_known_curves_give_the_known_answer():
    curves = {"dbm": plateauing_at(10, 12, 14, 16, 18, NEVER), "stock": plateauing_at(40, 50, 55, 65, 70, 75)}
    result = analyse(curves, do_nothing=FLOOR)
    assert (result.target, result.baseline) == (pytest.approx(-0.1), "stock")
    assert result.agents["dbm"].plateau_episodes == [10, 12, 14, 16, 18, None]
    assert [agent.median_episodes.value for agent in result.agents.values()] == [15, 60]
    assert (result.pairs[0].agent, result.pairs[0].other, result.pairs[0].ratio.value) == ("dbm", "stock", 0.25)


def test_a_censored_median_gives_bounds_and_still_a_verdict():
    curves = {"dbm": plateauing_at(*range(16, 25)), "stock": plateauing_at(80, 90, *[NEVER] * 7)}
    result = analyse(curves, do_nothing=FLOOR)
    median, (pair,) = result.agents["stock"].median_episodes, result.pairs
    assert (median.value, median.above, median.interval[1]) == (None, 100, None)
    assert (pair.ratio.value, pair.ratio.below, pair.ratio.interval[0]) == (None, 0.2, None)
    assert (pair.faster, pair.higher) == ("dbm", "dbm")
    assert analyse(curves, do_nothing=FLOOR, baseline="DBM").pairs[0].ratio.above == 5


def test_two_censored_medians_say_nothing():
    (pair,) = analyse({name: plateauing_at(*[NEVER] * 8) for name in "ab"}, target=-0.1).pairs
    assert (pair.ratio, pair.faster) == (Estimate(interval=(None, None)), None)


def test_short_runs_are_censored_at_their_own_length_and_unfinished_ones_have_no_final_level():
    stopped = [Curve(step_curve(NEVER, 15), finished=False)] * 2 + [Curve(np.empty(0), finished=False)]
    result = analyse({"a": plateauing_at(10, 20, 30, 40) + stopped}, do_nothing=FLOOR).agents["a"]
    assert result.plateau_episodes == [10, 20, 30, 40, None, None, None]
    assert result.median_episodes.value == 30  # 5/6 remain after episode 10, 5/9 after 20, 5/18 after 30
    assert result.median_episodes.interval[1] is None
    assert result.final_return.value == 0


@pytest.mark.parametrize(("seeds", "faster"), [(1, None), (2, None), (3, None), (4, "a")])
def test_too_few_seeds_give_no_verdict_however_far_apart(seeds, faster):
    curves = {"a": plateauing_at(*range(10, 10 + seeds)), "stock": plateauing_at(*range(70, 70 + seeds))}
    (pair,) = analyse(curves, do_nothing=FLOOR).pairs
    assert pair.ratio.value < 0.2 and pair.faster == faster
    assert (pair.ratio.interval is None) == (seeds < 3)


def test_floors_set_no_target_and_enter_no_pair():
    result = analyse({"random": plateauing_at(10, 10, 10), "a": plateauing_at(*[NEVER] * 3)}, do_nothing=FLOOR)
    assert (result.target, result.pairs, result.baseline) == (None, [], "a")


@pytest.mark.parametrize("seeds", [1, 5])
def test_agents_that_learn_nothing_rarely_get_a_plateau(seeds):
    rng = np.random.default_rng(seeds)
    results = [
        analyse(
            {name: rng.normal(FLOOR, 0.1, (seeds, 50)) for name in "ab"},
            do_nothing=rng.normal(FLOOR, 0.1, 50),
            n_resamples=10,
        )
        for _ in range(100)
    ]
    without = [result for result in results if result.target is None]
    assert len(without) >= 91
    assert all(result.agents["a"].plateau_episodes is None for result in without)


def test_rounding_is_not_learning():
    assert analyse({"a": np.full((5, 20), np.float32(-0.414))}, do_nothing=-0.41400001).target is None


@pytest.mark.parametrize("baseline_median", [50, 90], ids=["little censoring", "much censoring"])
def test_intervals_cover_the_truth_and_real_differences_are_found(baseline_median):
    rng, outcomes = np.random.default_rng(baseline_median), []
    for _ in range(80):
        curves = {"stock": agent(rng, baseline_median, 10), "a": agent(rng, 20, 10)}
        result = analyse(curves, do_nothing=FLOOR, n_resamples=500)
        stock, a, pair = *result.agents.values(), *result.pairs
        medians = covers(stock.median_episodes, baseline_median), covers(a.median_episodes, 20)
        outcomes.append(
            [*medians, covers(pair.ratio, 20 / baseline_median), covers(a.final_return, 0), pair.faster == "a"]
        )
    assert np.mean(outcomes, axis=0).min() >= 0.9


def test_intervals_allow_for_the_target_being_an_estimate():
    def study(tops):
        ramp = np.minimum(np.arange(1, 101) / 80, 1)
        return {"slow": [ramp] * 10, "best": [np.full(100, top) for top in tops]}

    curves = study(np.linspace(0.9, 1.3, 10))
    estimated = analyse(curves, do_nothing=0)
    low, high = estimated.agents["slow"].median_episodes.interval
    assert low < 68 == estimated.agents["slow"].median_episodes.value < high  # the target is 0.825 = (68 - 2) / 80
    assert analyse(curves, target=estimated.target).agents["slow"].median_episodes.interval == (68, 68)


@pytest.mark.parametrize(("n_agents", "seeds"), [(2, 5), (3, 12)])
def test_equal_agents_are_rarely_called_different(n_agents, seeds):
    rng, called = np.random.default_rng(seeds), []
    for _ in range(100):
        pairs = analyse(
            {str(n): agent(rng, 40, seeds) for n in range(n_agents)}, do_nothing=FLOOR, n_resamples=1000
        ).pairs
        called.append([any(pair.faster for pair in pairs), any(pair.higher for pair in pairs)])
    assert np.mean(called, axis=0).max() <= 0.07


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


runs = st.builds(Curve, st.lists(st.integers(-2, 2), max_size=12).map(lambda r: np.array(r, float)), st.booleans())


@given(
    st.dictionaries(st.sampled_from(["a", "stock", "random"]), st.lists(runs, min_size=1, max_size=5), min_size=1),
    st.none() | st.just(-2),
    st.none() | st.just(0.0),
)
def test_any_study_gives_plain_json_and_drops_no_run(curves, do_nothing, target):
    result = analyse(curves, do_nothing=do_nothing, target=target, n_resamples=50)
    json.dumps(asdict(result), allow_nan=False)
    for name, summary in result.agents.items():
        assert result.target is None or len(summary.plateau_episodes) == len(curves[name])


def test_bad_input_is_named():
    with pytest.raises(InputError, match=r"a: .* finite"):
        analyse({"a": [[0, np.nan]]})
    with pytest.raises(InputError, match="Did you mean 'stock'"):
        analyse({"stock": [[0.0]]}, baseline="stok")
