"""Curves with known answers: returns step from -0.4 to 0 at a log-normal episode."""

import numpy as np

FLOOR = -0.4
DELAY = 3  # a five-episode mean passes 70% of a step three episodes after it


def step_curve(step, episodes=100):
    """At the target of -0.1, 75% of the way up, this plateaus at `step + DELAY`."""
    return np.where(np.arange(1, episodes + 1) >= step, 0.0, FLOOR)


def agent(rng, median, seeds, *, episodes=100, spread=0.4, noise=0.005):
    """Runs whose true median episodes-to-plateau is `median`."""
    steps = np.round(median * rng.lognormal(0, spread, seeds)) - DELAY
    return [step_curve(step, episodes) + rng.normal(0, noise, episodes) for step in steps]


def covers(estimate, truth):
    low, high = estimate.interval
    return (low is None or low <= truth) and (high is None or truth <= high)
