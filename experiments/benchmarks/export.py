"""Milliseconds to choose one action: an exported policy in ONNX Runtime, beside the same policy's `predict`."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from ...agents import RunSettings, export, load_model, train
from ...agents.blue.threads import using_threads
from .measure import BenchOptions, Measurement, Skipped, race

_STEPS = 128


def run(options: BenchOptions) -> list[Measurement]:
    envs = ["ddos"] if options.quick else ["enterprise", "paper"]
    return [_measure(env, options) for env in envs + ["primaite:data_manipulation"] * bool(options.primaite_python)]


def _measure(env: str, options: BenchOptions) -> Measurement:
    try:
        import onnxruntime
    except ImportError:
        raise Skipped("needs the export extra") from None

    where: dict[str, Any] = {"primaite_python": options.primaite_python} if ":" in env else {}
    with tempfile.TemporaryDirectory() as scratch:
        trained = train(RunSettings.parse({"env": env, "episodes": 2} | where), Path(scratch, "run"))
        export(trained, Path(scratch, "policy.onnx"), **where)
        one_thread = onnxruntime.SessionOptions()
        one_thread.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(Path(scratch, "policy.onnx"), one_thread)
        model = load_model(trained, **where)
        assert model.env is not None
        with closing(model.env) as venv:
            observations = [np.float32(venv.reset())]
            observations += [np.float32(venv.step(model.predict(observations[0])[0])[0]) for _ in range(_STEPS - 1)]
    contenders = {
        "onnx": lambda: [session.run(None, {"observation": each}) for each in observations],
        "predict": lambda: [model.predict(each) for each in observations],
    }
    with using_threads(1):
        milliseconds = {name: 1000 * seconds / _STEPS for name, seconds in race(contenders).items()}
    return Measurement(env, "ms an action", milliseconds["onnx"], "SB3 predict", milliseconds["predict"])
