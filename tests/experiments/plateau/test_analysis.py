import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.common.errors import InputError
from qblue.experiments.plateau import Curve, Estimate, analyse, interquartile_mean
from qblue.experiments.plateau.estimates import Span, Statistic, holm, p_smaller
from scipy import stats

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


def test_references_set_no_target_and_enter_no_pair():
    result = analyse({"random": plateauing_at(10, 10, 10), "a": plateauing_at(*[NEVER] * 3)}, do_nothing=FLOOR)
    assert (result.target, result.pairs, result.baseline) == (None, [], "a")


def test_a_reference_changes_no_other_number_and_all_its_episodes_count():
    rng = np.random.default_rng(0)
    curves = {"stock": agent(rng, 40, 6), "dbm": agent(rng, 15, 6)}
    alone = analyse(curves, do_nothing=FLOOR)
    script = [[level, level + 2] for level in (0, 1, 2)]
    beside = analyse({"mine": script} | curves, do_nothing=FLOOR, references=["mine"])
    mine = beside.agents.pop("mine")
    assert beside == alone
    assert (mine.reference, mine.plateau_episodes, mine.final_return.value) == (True, None, 2)
    assert mine.final_return.interval == pytest.approx(stats.ttest_1samp([1, 2, 3], 0).confidence_interval())


def test_by_default_each_agent_meets_the_baseline_and_dbm_meets_mlp():
    firsts = {"dbm": 6, "dbm-value": 15, "stock": 70, "mlp": 30, "dbm-policy": 15}
    curves = {name: plateauing_at(*range(first, first + 5)) for name, first in firsts.items()}
    pairs = analyse(curves, do_nothing=FLOOR).pairs
    assert [(pair.agent, pair.other, pair.faster) for pair in pairs] == [
        *((name, "stock", name) for name in firsts if name != "stock"),
        ("dbm", "mlp", "dbm"),
    ]
    every_pair = analyse(curves, do_nothing=FLOOR, all_pairs=True).pairs
    assert len({frozenset((pair.agent, pair.other)) for pair in every_pair}) == len(every_pair) == 10
    assert not any(pair.faster for pair in every_pair)  # five seeds cannot carry ten tests
    assert len(analyse(curves, do_nothing=FLOOR, baseline="mlp").pairs) == 4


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


@pytest.mark.parametrize("as_ratio", [False, True], ids=["final return", "episodes"])
def test_five_seeds_against_a_nearly_constant_agent_keep_the_5_percent(as_ratio):
    rng = np.random.default_rng(0)
    draws, middle = rng.integers(5, size=(2, 400, 5)), np.median if as_ratio else interquartile_mean

    def statistic(spread, drawn):
        values = np.exp(rng.normal(0, spread, 5)) if as_ratio else rng.normal(0, spread, 5)
        return Statistic(Span(*[middle(values)] * 2), Span(*[middle(values[drawn], -1)] * 2), 5)

    studies = [(statistic(0.4, draws[0]), statistic(0.001, draws[1])) for _ in range(800)]
    p_values = [min(p_smaller(a, b, positive=as_ratio), p_smaller(b, a, positive=as_ratio)) for a, b in studies]
    assert 0.01 < np.mean(np.less(p_values, 0.05)) <= 0.05  # percentiles alone give 6.25% or more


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
        assert result.target is None or summary.reference or len(summary.plateau_episodes) == len(curves[name])
    estimates = [e for a in result.agents.values() for e in (a.median_episodes, a.final_return)]
    for estimate in estimates + [e for pair in result.pairs for e in (pair.ratio, pair.final_difference)]:
        points = [x for x in (estimate.value, estimate.above, estimate.below) if x is not None]
        assert estimate.interval is None or all(covers(estimate, point) for point in points)


def test_bad_input_is_named():
    with pytest.raises(InputError, match=r"a: .* finite"):
        analyse({"a": [[0, np.nan]]})
    with pytest.raises(InputError, match="Did you mean 'stock'"):
        analyse({"stock": [[0.0]]}, baseline="stok")
