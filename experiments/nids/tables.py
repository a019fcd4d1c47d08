"""An evaluation as rows of text, for the terminal and the report alike."""

from typing import Any

_RATIOS = {"accuracy": "Accuracy", "f1": "F1", "auc": "AUC", "fpr": "FPR", "precision": "Precision", "recall": "Recall"}
_COUNTS = ("tp", "fp", "tn", "fn")
_MOST_NAMED = 8

Table = tuple[list[str], list[list[str]]]


def metrics_table(result: dict[str, Any]) -> Table:
    models = {"RBM": result} | result["baselines"]
    models |= {f"{name}, rows not in training": each["without_rows_in_training"] for name, each in models.items()}
    return ["Model", *_RATIOS.values(), *map(str.upper, _COUNTS)], [
        [name, *(_ratio(figures[key]) for key in _RATIOS), *(f"{figures[key]:,}" for key in _COUNTS)]
        for name, figures in models.items()
        if figures and figures["rows"]
    ]


def recall_table(result: dict[str, Any]) -> Table:
    models = {"RBM": result} | result["baselines"]
    return ["Attack type", "Rows", "In training", "Recall: RBM", *result["baselines"]], [
        [
            name,
            f"{figures['rows']:,}",
            {True: "yes", False: "no", None: "unknown"}[figures["in_training"]],
            *(_ratio(model["attack_types"][name]["recall"]) for model in models.values()),
        ]
        for name, figures in result["attack_types"].items()
    ]


def training_notes(info: dict[str, Any], preset: str) -> list[str]:
    """What a reader of the detector's figures must know about its training."""
    source = f"the {info['sampler']} sampler" if info["negative_phase"] == "sampler" else info["negative_phase"].upper()
    notes = [
        f"Trained on {info['rows_used']:,} of {info['rows']:,} rows: {preset} preset, negative phase from {source}."
    ]
    if info["rows_sampled"]:
        notes.append(f"Training kept a random sample of {info['rows_sampled']:,} rows, in which rare types stay whole.")
    if info["sampler"] == "emulator":
        notes.append("The QPU was emulated classically.")
    if info["false_alarm_rate"]:
        notes.append(
            f"The threshold is set for {100 * info['false_alarm_rate']:.3g}% false alarms, "
            f"on {info['held_out_benign_rows']:,} {'local' if info['calibrated'] else 'held-out'} benign rows."
        )
    if leaks := info["columns_left_out"]:
        notes.append(f"Left out, since it gives the label away: {', '.join(leaks)}. Keep one with --keep-column.")
    return notes


def calibration_notes(result: dict[str, Any]) -> list[str]:
    rate, n_rows = f"{100 * result['false_alarm_rate']:.3g}%", result["benign_rows"]
    if not result["on_new_flows"]:
        return [
            f"The threshold is set for {rate} false alarms, on the {n_rows:,} unseen benign flows that set it before."
        ]
    notes = [f"Left out {n:,} rows that are labelled as attacks."] if (n := result["attacks_left_out"]) else []
    return [
        *skipped_notes(result),
        *notes,
        f"The threshold is set for {rate} false alarms, on {n_rows:,} benign flows.",
        f"The old one flagged {result['flagged_before']:.1%} of them.",
    ]


def skipped_notes(skipped: dict[str, Any]) -> list[str]:
    notes = [f"Skipped {n:,} torn line{'s' * (n > 1)}."] if (n := skipped.get("torn_lines")) else []
    if ignored := skipped.get("ignored_labels"):
        named = _some([f"{label!r} ({rows:,})" for label, rows in ignored.items()])
        notes.append(f"Left out {sum(ignored.values()):,} rows as neither attack nor benign: {named}.")
    return notes


def drift_notes(result: dict[str, Any]) -> list[str]:
    """For the result of `score` or `evaluate`."""
    notes, advice = [], "run `qblue nids calibrate` on about 1,000 of this network's benign flows."
    if result["drift"]:
        notes.append(f"This traffic is unlike the training traffic. Features that moved: {_some([*result['drift']])}.")
    if "training" in result and (rate := result["training"]["false_alarm_rate"]):
        expected = rate * (result["fp"] + result["tn"])
        if result["fp"] > 2 * expected + 3 * expected**0.5 + 1:
            notes.append(
                f"{result['fpr']:.1%} of benign rows were flagged, where the threshold is for {100 * rate:.3g}%."
            )
    if notes and result["preset"] == "paper":
        return [*notes, "A paper detector has no threshold to calibrate: train it on this network's flows."]
    return [*notes, f"Unless that is an attack, {advice}"] if notes else []


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def evaluation_notes(result: dict[str, Any]) -> list[str]:
    if (seen := result["rows_in_training"]) is None:
        overlap = f"{result['rows']:,} rows tested. The model's folder does not say which rows it was trained on."
    else:
        overlap = f"{seen:,} of the {result['rows']:,} test rows also occur in the training files."
    training = training_notes(result["training"], result["preset"])
    return [overlap, *skipped_notes(result), *training, f"Verdicts: {result['verdict']}."]


def _ratio(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.4f}"
