"""Episodes-to-plateau and its statistics, as pure functions on arrays. docs/studies.md defines the measure."""

from .analysis import AgentResult, Analysis, Pair, analyse
from .estimates import Estimate
from .measure import Curve, final_level, interquartile_mean, plateau_episode, shared_target, trailing_mean

__all__ = [
    "AgentResult",
    "Analysis",
    "Curve",
    "Estimate",
    "Pair",
    "analyse",
    "final_level",
    "interquartile_mean",
    "plateau_episode",
    "shared_target",
    "trailing_mean",
]
