"""A trained detector, and its stored form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from ... import qsampling
from ...common.errors import InputError
from ...common.settings import Settings
from ...common.storage import read_arrays, write_arrays
from .encoding import Encoding
from .kernels import Codes
from .settings import DetectorSettings
from .verdicts import FreeEnergyVerdict, ReconstructionVerdict

FORMAT_VERSION = 1
MODEL_FILE = "detector.safetensors"


class TrainingInfo(Settings):
    """
    Attributes:
        rows: Rows in the input.
        rows_by_label: The same, by label.
        rows_sampled: Rows kept, if `max_rows` made that fewer.
        rows_used: Rows left after the preset's own preparation.
        sampled_shape: The visible and hidden units of the machine that has a negative phase.
        false_alarm_rate: What the threshold was set for: the rate asked for, or more if held-out rows are few.
        novelty_weight: The weight of the novelty score, where that for known attacks has 1.
        selected_features: Those that the `paper` preset selected.
        fingerprint: A digest of the rows and settings, which ties together the files in a model's folder.
    """

    rows: int
    rows_by_label: dict[str, int]
    rows_sampled: int | None
    rows_used: int
    sampler: str
    negative_phase: str
    sampled_shape: list[int]
    sampler_statistics: dict[str, float]
    held_out_benign_rows: int = 0
    false_alarm_rate: float | None = None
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
    """

    settings: DetectorSettings
    encoding: Encoding
    verdict: FreeEnergyVerdict | ReconstructionVerdict
    typical: Codes
    info: TrainingInfo

    def scores(
        self, flows: pl.DataFrame, *, k: int | None = None, sampler: qsampling.Sampler | None = None, n_reads: int = 10
    ) -> np.ndarray:
        """Shape (rows,). A score above zero is an alert.

        The keywords are for the `paper` preset, which reconstructs the label with `k` Gibbs sweeps (by default as many
        as in training) or from `n_reads` reads of `sampler`. The default preset's scores are exact.
        """
        codes = self.encoding.encode(flows)
        if isinstance(self.verdict, FreeEnergyVerdict):
            return self.verdict.scores(codes)
        k = k or self.settings.sweeps
        return self.verdict.votes(codes, k=k, sampler=sampler, n_reads=n_reads, seed=self.settings.seed)

    def contributions(self, flows: pl.DataFrame) -> np.ndarray:
        """Shape (rows, features): how far each score would fall if that feature took its commonest benign value."""
        score = self.verdict.scores if isinstance(self.verdict, FreeEnergyVerdict) else self.verdict.exact.gaps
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
        }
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
            settings = DetectorSettings.parse(header["settings"])
            encoding = Encoding.restore(arrays, header["features"])
            kind = ReconstructionVerdict if settings.preset == "paper" else FreeEnergyVerdict
            typical, lowest, past = arrays["typical"], encoding.starts[:-1], encoding.starts[1:]
            if (
                typical.dtype != np.int32
                or typical.shape != past.shape
                or ((typical < lowest) | (typical >= past)).any()
            ):
                raise ValueError("the typical flow is out of range")
            return cls(
                settings,
                encoding,
                kind.restore(arrays, encoding.n_codes),
                typical,
                TrainingInfo.parse(header["info"], "info"),
            )
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise InputError(f"{path} is not a valid detector: {cause:.200}.") from error
