"""The settings that choose an environment. `spec.py` gives them their meaning."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ..common.settings import Settings, name_of

SCENARIO_SETTINGS = {"env", "training_config", "compat", "blue"}  # runs must share these for their returns to compare


class EnvSettings(Settings):
    env: str = Field(
        default="paper",
        description="paper, six-node, ddos, enterprise, proxy, office:N, FILE.yaml, primaite:NAME_OR_PATH or gym:ID.",
    )
    training_config: Path | None = Field(default=None, description="PrimAITE 2 training file for a lay-down.")
    compat: Literal["primaite-2.0"] | None = Field(
        default=None, description="Reproduce that release step for step on the built-in simulator, faults included."
    )
    blue: str | None = Field(
        default=None, description="Of several PrimAITE defenders, play this one. The others do nothing."
    )
    primaite_python: Path | None = Field(
        default=None, description="Interpreter that has PrimAITE installed. Default: $QBLUE_PRIMAITE_PYTHON."
    )
    primaite_logs: bool = Field(default=False, description="Let PrimAITE write its own logs.")
    env_factory: Callable[[], Any] | None = Field(default=None, description="Set by giving a function as `env`.")

    @model_validator(mode="before")
    @classmethod
    def _name_a_factory(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and callable(factory := data.get("env")):
            return {**data, "env": f"python:{name_of(factory)}", "env_factory": factory}
        return data

    @field_validator("env", mode="before")
    @classmethod
    def _path_is_no_name(cls, value: Any) -> Any:
        if isinstance(value, Path):
            return str(value if value.suffix and ":" not in str(value) else value.absolute())
        return value
