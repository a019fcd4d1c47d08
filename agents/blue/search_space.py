"""What `qblue tune` searches. DBM and MLP agents get the same space, so equal trials are an equal budget."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optuna import Trial


def suggest_settings(trial: "Trial", preset: str = "default") -> dict[str, Any]:
    """One trial's settings. The published method has no aids, so under `paper` only the learning rate is searched."""
    if preset == "paper":
        return {"learning_rate": trial.suggest_float("learning_rate", 3e-5, 1e-2, log=True)}
    return {
        "learning_rate": trial.suggest_float("learning_rate", 3e-4, 1e-2, log=True),
        "gamma": trial.suggest_float("gamma", 0.5, 0.99),
        "gae_lambda": trial.suggest_float("gae_lambda", 0.5, 0.95),
        "clip_range": trial.suggest_float("clip_range", 0.1, 1.0, log=True),
        "ent_coef": trial.suggest_float("ent_coef", 1e-3, 0.1, log=True),
        "state_step": trial.suggest_float("state_step", 0.5, 10, log=True),
        "action_step": trial.suggest_float("action_step", 0.5, 10, log=True),
        "action_bias_step": trial.suggest_float("action_bias_step", 2, 40, log=True),
        "factored_step": trial.suggest_float("factored_step", 0.2, 3, log=True),
    }
