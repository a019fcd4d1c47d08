"""Stored detectors: old ones open, damaged ones are refused, and broken-off training carries on."""

import copy
import errno
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qblue.agents.detector import checkpoint
from qblue.agents.detector.folder import CHECKPOINT_FILE
from qblue.agents.detector.model import FORMAT_VERSION, MODEL_FILE, Detector
from qblue.agents.detector.settings import DetectorSettings
from qblue.common import storage
from qblue.common.errors import InputError
from qblue.experiments import nids
from qblue.qsampling import SamplerError
from qblue.qsampling.qpu import BudgetSpent

from .flows import make_flows

STORED = Path(__file__).with_name("format-1")
FORMAT_2 = STORED.with_name("format-2")
PRESETS = ["default", "paper"]
FLOWS = pl.read_csv(STORED / "flows.csv")


@pytest.fixture
def file(tmp_path):
    make_flows(300).write_csv(tmp_path / "flows.csv")
    return tmp_path / "flows.csv"


def weights(folder):
    return {name: array.tolist() for name, array in storage.read_arrays(folder / MODEL_FILE, FORMAT_VERSION)[0].items()}


def test_a_format_1_detector_gives_the_scores_it_gave_when_saved():
    expected, (default, paper) = pl.read_csv(STORED / "scores.csv"), (Detector.load(STORED / each) for each in PRESETS)
    assert default.scores(FLOWS) == pytest.approx(expected["default"].to_numpy(), abs=1e-3)
    assert paper.contributions(FLOWS).sum(1) == pytest.approx(
        expected["paper"].to_numpy(), abs=1e-3
    )  # votes are random


@pytest.mark.parametrize("folder", [STORED / "cautious", STORED / "benign-only", FORMAT_2 / "default"])
def test_each_other_stored_kind_scores_as_it_did_and_can_be_calibrated(tmp_path, file, folder):
    expected = pl.read_csv(folder / "scores.csv")["score"].to_numpy()
    assert Detector.load(folder).scores(FLOWS) == pytest.approx(expected, abs=1e-3)
    nids.calibrate(folder, file, tmp_path / "new", false_alarm_rate=0.2)
    assert nids.evaluate(tmp_path / "new", file)["fpr"] == pytest.approx(0.2, abs=0.02)


def test_unfinished_paper_training_of_format_1_resumes(tmp_path):
    shutil.copytree(STORED / "unfinished-paper", tmp_path, dirs_exist_ok=True)
    chosen = DetectorSettings(preset="paper", steps=10, hidden=2)
    assert nids.train(STORED / "flows.csv", tmp_path, chosen, resume=True).info.rows == len(FLOWS)


@pytest.mark.parametrize("name", [MODEL_FILE, CHECKPOINT_FILE, "training-rows.safetensors"])
def test_force_replaces_a_detector_of_any_format_but_no_other_file(tmp_path, file, name):
    shutil.copytree(STORED / "default", out := tmp_path / "model")
    nids.train(file, out, DetectorSettings(steps=2), force=True)
    shutil.copy(STORED.parents[1] / "blue/run-format-1/checkpoint.safetensors", out / name)
    before = {path: path.read_bytes() for path in out.iterdir()}
    for command in (nids.train, partial(nids.calibrate, STORED / "default")):
        with pytest.raises(InputError, match="so it stays"):
            command(file, out, force=True)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("preset", PRESETS)
def test_a_format_1_detector_still_knows_its_training_rows(preset):
    assert nids.evaluate(STORED / preset, STORED / "flows.csv")["rows_in_training"] == 20


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-40], "truncated"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "altered"),
        (lambda content: content.replace(b'format_version\\": 1', b'format_version\\": 9'), "Upgrade qblue"),
    ],
)
def test_damaged_and_newer_models_are_refused(tmp_path, damage, cause):
    (tmp_path / MODEL_FILE).write_bytes(damage((STORED / "default" / MODEL_FILE).read_bytes()))
    with pytest.raises(InputError, match=cause):
        Detector.load(tmp_path)


ARRAY_FAULTS = [
    lambda array: array[:-1],
    lambda array: array[..., :0],
    lambda array: array.T,
    lambda array: array[None],
    lambda array: array.sum(),
    lambda array: array.astype(np.float16),
    lambda array: array.astype(np.int64),
    lambda array: array + 10**6,
    lambda array: -array,
    lambda array: array * np.float32(np.nan),
    lambda array: np.concatenate([array, array]),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=200)
@given(st.sampled_from([*(STORED / preset for preset in PRESETS), FORMAT_2 / "default"]), st.data())
def test_a_model_with_a_valid_checksum_and_wrong_contents_works_or_is_refused(tmp_path, folder, data):
    arrays, header = copy.deepcopy(storage.read_arrays(folder / MODEL_FILE, FORMAT_VERSION))
    part = data.draw(
        st.sampled_from([arrays, arrays, header, header["settings"], header["info"], header["features"][-1]])
    )
    key = data.draw(st.sampled_from(sorted(part)))
    if data.draw(st.integers(0, 5)) == 0:
        del part[key]
    elif part is arrays:
        part[key] = data.draw(st.sampled_from(ARRAY_FAULTS))(part[key])
    else:
        part[key] = data.draw(
            st.sampled_from([None, -1, 10**30, "x", [], {}, [[]], ["a", "a"], [*"abcdefgh"], "paper"])
        )
    storage.write_arrays(tmp_path / MODEL_FILE, arrays, header)
    try:
        result = nids.evaluate(tmp_path, STORED / "flows.csv")
    except InputError:
        return
    detector = Detector.load(tmp_path)
    assert result["rows"] == len(FLOWS)
    assert np.isfinite(detector.contributions(FLOWS)).all()


@pytest.mark.parametrize("options", [{"negative_phase": "pcd"}, {"preset": "paper"}], ids=str)
def test_killed_training_resumes_to_the_same_weights(tmp_path, file, monkeypatch, options):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    chosen, reports = DetectorSettings(steps=20, **options), []

    def snapshot(done, total):
        """The folder as a kill at this moment would leave it."""
        if done >= 60 and not (tmp_path / "killed").exists():
            shutil.copytree(tmp_path / "whole", tmp_path / "killed")

    nids.train(file, tmp_path / "whole", chosen, progress=snapshot)
    with pytest.raises(InputError, match="--resume"):
        nids.train(file, tmp_path / "killed", chosen)
    with pytest.raises(InputError, match="other flows or settings"):
        nids.train(file, tmp_path / "killed", DetectorSettings(steps=20, seed=1, **options), resume=True)
    nids.train(file, tmp_path / "killed", chosen, resume=True, progress=lambda done, total: reports.append(done))
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole")
    assert min(done for done in reports if done > 50) >= 55
    assert not (tmp_path / "killed" / CHECKPOINT_FILE).exists()


def test_a_real_kill_leaves_a_folder_that_resumes(tmp_path, file):
    code = "import os, sys; from qblue.experiments import nids\n"
    code += "nids.train(*sys.argv[1:], progress=lambda done, total: done > 60 and os.kill(os.getpid(), 9))"
    assert subprocess.run([sys.executable, "-c", code, file, tmp_path / "killed"]).returncode != 0
    assert (tmp_path / "killed" / CHECKPOINT_FILE).exists()
    nids.train(file, tmp_path / "killed", resume=True)
    nids.train(file, tmp_path / "whole")
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole")


@pytest.mark.parametrize("failing_file", ["checkpoint", "training-rows", "detector"])
def test_a_full_disk_keeps_the_old_model(tmp_path, file, monkeypatch, failing_file):
    out, chosen, write = tmp_path / "model", DetectorSettings(steps=10, seed=1), Path.write_bytes

    def fill_the_disk(path, content):
        if failing_file not in path.name:
            return write(path, content)
        write(path, content[:50])
        raise OSError(errno.ENOSPC, "No space left on device")

    nids.train(file, out, DetectorSettings(steps=10))
    before = weights(out)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", fill_the_disk)
        nids.train(file, out, chosen, force=True)
    assert weights(out) == before
    assert nids.evaluate(out, file)["rows"] == 300
    has_started = failing_file != "checkpoint"
    nids.train(file, out, chosen, resume=has_started, force=not has_started)
    assert Detector.load(out).settings.seed == 1


def test_a_spent_qpu_budget_keeps_the_steps_it_paid_for(tmp_path, file):
    options = {"sampler": "emulator", "steps": 30, "hidden": 4}
    nids.train(file, tmp_path / "calibrating", DetectorSettings(**options))  # later runs reuse the calibration
    needed = nids.train(file, tmp_path / "whole", DetectorSettings(**options)).info.sampler_statistics["qpu_seconds"]
    with pytest.raises(BudgetSpent):
        nids.train(file, tmp_path / "cut", DetectorSettings(qpu_budget=needed - 0.1, **options))
    assert 0 < storage.read_arrays(tmp_path / "cut" / CHECKPOINT_FILE, 1)[1]["done"] < 30
    resumed = nids.train(file, tmp_path / "cut", DetectorSettings(qpu_budget=100, **options), resume=True)
    assert resumed.info.sampler_statistics["qpu_seconds"] > needed * 0.95


def test_a_sampler_that_fails_at_once_leaves_nothing_to_replace(tmp_path, file):
    with pytest.raises(SamplerError):
        nids.train(file, tmp_path, DetectorSettings(sampler="exact", steps=2))
    assert nids.train(file, tmp_path, DetectorSettings(sampler="exact", steps=2, hidden=4)).info.sampler == "exact"


def test_a_model_is_replaced_only_by_force_and_by_one_command(tmp_path, file):
    out, chosen = tmp_path / "model", DetectorSettings(steps=5)
    nids.train(file, out, chosen)
    saved_at = (out / MODEL_FILE).stat().st_mtime_ns
    nids.train(file, out, chosen, resume=True)
    with pytest.raises(InputError, match="--force"):
        nids.train(file, out, chosen)
    with pytest.raises(InputError, match="other flows or settings"):
        nids.train(STORED / "flows.csv", out, chosen, resume=True)
    with storage.sole_writer(out), pytest.raises(InputError, match="Another command"):
        nids.train(file, out, chosen, force=True)
    assert (out / MODEL_FILE).stat().st_mtime_ns == saved_at
