"""A trained detector, and its stored form."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import Field

from ... import qsampling
from ...common.errors import InputError
from ...common.settings import Settings
from ...common.storage import read_arrays, write_arrays
from ...envs.nids import Reading
from .alarms import Alarms, Threshold
from .drift import Profile
from .encoding import Encoding
from .format_1 import SummedScores
from .kernels import Codes
from .reconstruction import ReconstructionVerdict
from .settings import DetectorSettings

FORMAT_VERSION = 2
MODEL_FILE = "detector.safetensors"


class TrainingInfo(Settings):
    """
    Attributes:
        rows: Rows in the input, bar those held out for testing.
        rows_by_label: The same, by label.
        rows_held_out: Rows that `test_share` set aside.
        skipped: Torn lines and ignored labels, which count in none of these.
        columns_left_out: Those that gave the label away.
        rows_sampled: Rows kept, if `max_rows` made that fewer.
        rows_used: Rows left after the preset's own preparation.
        sampled_shape: The visible and hidden units of the machine that has a negative phase.
        false_alarm_rate: What the threshold was set for: the rate asked for, or more if held-out rows are few.
        calibrated: The threshold was set on other flows than training's.
        novelty: Format 1's mode, if one was chosen.
        novelty_weight: Format 1's weight for the novelty score.
        selected_features: Those that the `paper` preset selected.
        fingerprint: A digest of the rows and settings, which ties together the files in a model's folder.
    """

    rows: int
    rows_by_label: dict[str, int]
    rows_held_out: int = 0
    skipped: dict[str, int | dict[str, int]] = Field(default={})
    columns_left_out: list[str] = Field(default=[])
    rows_sampled: int | None
    rows_used: int
    sampler: str
    negative_phase: str
    sampled_shape: list[int]
    sampler_statistics: dict[str, float]
    held_out_benign_rows: int = 0
    false_alarm_rate: float | None = None
    calibrated: bool = False
    novelty: str | None = None
    novelty_weight: float | None = None
    selected_features: list[str] | None = None
    fingerprint: str | None
    qblue_version: str


@dataclass(frozen=True)
class Detector:
    """Scores flows as `read_flows` or `canonical_frame` gives them for `encoding.columns`.

    Attributes:
        settings: What it was trained with.
        encoding: Bins and categories, from the training rows.
        verdict: The machines and the threshold.
        typical: Shape (features,): each feature's commonest code among benign training rows.
        info: Facts about its training.
        profile: What its training flows were like. Format 1 has none.
        reading: How its training files were read.
    """

    settings: DetectorSettings
    encoding: Encoding
    verdict: Alarms | SummedScores | ReconstructionVerdict
    typical: Codes
    info: TrainingInfo
    profile: Profile | None
    reading: Reading = field(default_factory=Reading)

    def scores(self, flows: pl.DataFrame, **voting: Any) -> np.ndarray:
        """Shape (rows,). A score above zero is an alert. The keywords are those of `scores_of_codes`."""
        return self.scores_of_codes(self.encoding.encode(flows), **voting)

    def scores_of_codes(
        self, codes: Codes, *, k: int | None = None, sampler: qsampling.Sampler | None = None, n_reads: int = 10
    ) -> np.ndarray:
        """The keywords are for the `paper` preset, which reconstructs the label with `k` Gibbs sweeps (by default as
        many as in training) or from `n_reads` reads of `sampler`. The default preset's scores are exact.
        """
        if not isinstance(self.verdict, ReconstructionVerdict):
            return self.verdict.scores(codes)
        k = k or self.settings.sweeps
        return self.verdict.votes(codes, k=k, sampler=sampler, n_reads=n_reads, seed=self.settings.seed)

    def moved_features(self, counts: np.ndarray, *, all_benign: bool) -> dict[str, float] | None:
        """`Profile.moved`, given `encoding.count` of some flows. None if the model keeps no profile."""
        return self.profile and self.profile.moved(counts, self.encoding, all_benign=all_benign)

    def require_threshold(self) -> Alarms | SummedScores:
        if isinstance(self.verdict, ReconstructionVerdict):
            raise InputError("A paper detector decides by majority vote, so it has no threshold to calibrate.")
        return self.verdict

    def calibrated(self, benign: pl.DataFrame | None, false_alarm_rate: float | None = None) -> Self:
        """The same machines under a new threshold, set on these benign flows or else on those that set the last one."""
        verdict, typical, profile, info = self.require_threshold(), self.typical, self.profile, self.info
        rate = self.settings.false_alarm_rate if false_alarm_rate is None else false_alarm_rate
        settings = DetectorSettings.parse(dict(self.settings) | {"false_alarm_rate": rate})
        if benign is not None:
            codes = self.encoding.encode(benign)
            verdict, typical = verdict.calibrated(codes, settings.alarm_rate), self.encoding.commonest(codes)
            profile = profile and profile.with_benign(self.encoding.count(codes))
            info = info.model_copy(update={"held_out_benign_rows": len(codes), "calibrated": True})
        elif isinstance(verdict, Alarms):
            verdict = verdict.at_rate(settings.alarm_rate)
        else:
            raise InputError(
                "A detector of format 1 can only be calibrated on benign flows that it was not trained on."
            )
        rate = Threshold.least_rate(info.held_out_benign_rows, settings.alarm_rate)
        info = info.model_copy(update={"false_alarm_rate": rate})
        return replace(self, settings=settings, verdict=verdict, typical=typical, profile=profile, info=info)

    def contributions(self, flows: pl.DataFrame) -> np.ndarray:
        """Shape (rows, features): how far each score would fall if that feature took its commonest benign value."""
        score = self.verdict.exact.log_odds if isinstance(self.verdict, ReconstructionVerdict) else self.verdict.scores
        codes = self.encoding.encode(flows)
        scores, falls = score(codes), np.zeros(codes.shape)
        for feature, typical in enumerate(self.typical):
            unusual = np.flatnonzero(codes[:, feature] != typical)
            changed = codes[unusual]
            changed[:, feature] = typical
            falls[unusual, feature] = scores[unusual] - score(changed)
        return falls

    def save(self, folder: Path) -> None:
        arrays, features = self.encoding.stored()
        header = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings.model_dump(mode="json"),
            "features": features,
            "info": self.info.model_dump(),
            "reading": self.reading.model_dump(exclude_defaults=True),
        }
        arrays |= {"profile": self.profile.counts} if self.profile else {}
        write_arrays(folder / MODEL_FILE, arrays | self.verdict.stored() | {"typical": self.typical}, header)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Opens the folder that training wrote. Runs no code from it.

        Raises:
            InputError: The model is missing, damaged, or of a newer format.
        """
        path = Path(folder) / MODEL_FILE
        arrays, header = read_arrays(path, FORMAT_VERSION)
        try:
            stored, facts = dict(header["settings"]), dict(header["info"])
            if header["format_version"] == 1:
                facts["novelty"], header["reading"] = stored.pop("novelty"), {}
            settings, info = DetectorSettings.parse(stored), TrainingInfo.parse(facts, "info")
            encoding = Encoding.restore(arrays, header["features"])
            typical, lowest, past = arrays["typical"], encoding.starts[:-1], encoding.starts[1:]
            if (
                typical.dtype != np.int32
                or typical.shape != past.shape
                or ((typical < lowest) | (typical >= past)).any()
            ):
                raise ValueError("the typical flow is out of range")
            if settings.preset == "paper":
                verdict = ReconstructionVerdict.restore(arrays, encoding.n_codes)
            elif "mix" in arrays:
                verdict = SummedScores.restore(arrays, encoding.n_codes)
            else:
                verdict = Alarms.restore(arrays, encoding.n_codes, info.false_alarm_rate)
            profile = Profile.restore(arrays, encoding.n_codes) if "profile" in arrays else None
            return cls(settings, encoding, verdict, typical, info, profile, Reading.parse(header["reading"], "reading"))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise InputError(f"{path} is not a valid detector: {cause:.200}.") from error
