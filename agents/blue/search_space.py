"""What `qblue tune` searches. DBM and MLP agents get the same space, so equal trials are an equal budget."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optuna import Trial


def suggest_settings(trial: "Trial", preset: str = "default") -> dict[str, Any]:
    """One trial's settings. The published method has no aids, so under `paper` only the learning rate is searched."""
    if preset == "paper":
        return {"learning_rate": trial.suggest_float("learning_rate", 3e-5, 1e-2, log=True)}
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.1, log=True),
        "gae_lambda": trial.suggest_float("gae_lambda", 0.3, 0.95),
        "clip_range": trial.suggest_float("clip_range", 0.15, 1.0, log=True),
        "ent_coef": trial.suggest_float("ent_coef", 0.03, 0.5, log=True),
    }
