"""An evaluation as rows of text, for the terminal and the report alike."""

from typing import Any

_RATIOS = {"accuracy": "Accuracy", "f1": "F1", "auc": "AUC", "fpr": "FPR", "precision": "Precision", "recall": "Recall"}
_COUNTS = ("tp", "fp", "tn", "fn")

Table = tuple[list[str], list[list[str]]]


def metrics_table(result: dict[str, Any]) -> Table:
    models = {"RBM": result, "RBM, rows not in training": result["without_rows_in_training"]} | result["baselines"]
    return ["Model", *_RATIOS.values(), *map(str.upper, _COUNTS)], [
        [name, *(_ratio(figures[key]) for key in _RATIOS), *(f"{figures[key]:,}" for key in _COUNTS)]
        for name, figures in models.items()
        if figures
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
            f"on {info['held_out_benign_rows']:,} held-out benign rows."
        )
    return notes


def evaluation_notes(result: dict[str, Any]) -> list[str]:
    if (seen := result["rows_in_training"]) is None:
        overlap = f"{result['rows']:,} rows tested. The model's folder does not say which rows it was trained on."
    else:
        overlap = f"{seen:,} of the {result['rows']:,} test rows also occur in the training files."
    return [overlap, *training_notes(result["training"], result["preset"]), f"Verdicts: {result['verdict']}."]


def _ratio(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.4f}"
