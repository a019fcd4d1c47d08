"""An evaluation as one HTML page."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...common.storage import sole_writer, write_json
from ..pages import COLORS, figure_style, save_figure, write_page
from .files import CREATOR, METRICS_FILE, REPORT_FILE, report_files
from .metrics import Outcome
from .tables import drift_notes, evaluation_notes, metrics_table, recall_table


def write_report(out: Path, result: dict[str, Any], outcomes: dict[str, Outcome], *, force: bool) -> None:
    """Writes the page, its metrics and its figures. The first outcome is the detector's."""
    ours = next(iter(outcomes.values()))
    figures = {"scores": _scores(ours, result)}
    if result["auc"] is not None:
        figures["curves"] = _curves(outcomes)
    with sole_writer(out):
        for earlier in report_files(out, force=force):
            earlier.unlink()
        write_json(out / METRICS_FILE, result)
        write_page(
            out / REPORT_FILE,
            Path(__file__).with_name("evaluation.html"),
            creator=CREATOR,
            title="Intrusion detector evaluation",
            notes=[*evaluation_notes(result), *drift_notes(result)],
            metrics=metrics_table(result),
            recalls=recall_table(result),
            figures={name: save_figure(figure, out / name, CREATOR) for name, figure in figures.items()},
        )


@figure_style()
def _curves(outcomes: dict[str, Outcome]) -> Figure:
    figure = Figure(figsize=(7.2, 3.5))
    roc, precision = figure.subplots(1, 2)
    for (name, outcome), color in zip(outcomes.items(), COLORS, strict=False):
        (false, true), figures = outcome.alerts_by_threshold(), outcome.metrics()
        recall, layer = true / true[-1], 2 if roc.lines else 2.1  # the detector is drawn on top
        roc.plot(
            [0, *false / false[-1]], [0, *recall], color=color, zorder=layer, label=f"{name} (AUC {figures['auc']:.3f})"
        )
        roc.plot(figures["fpr"], figures["recall"], "o", color=color)
        precision.plot(recall, true / (true + false), color=color, zorder=layer)
        if figures["precision"] is not None:
            precision.plot(figures["recall"], figures["precision"], "o", color=color)
    roc.set(title="ROC", xlabel="False-positive rate", ylabel="Recall")
    roc.legend(loc="lower right", fontsize="x-small")
    precision.set(title="Precision and recall", xlabel="Recall", ylabel="Precision", xlim=(-0.05, 1.05))
    return figure


@figure_style()
def _scores(outcome: Outcome, result: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(7.2, 3.2))
    matrix, histogram = figure.subplots(1, 2, width_ratios=(2, 3))
    counts = np.array([[result["tn"], result["fp"]], [result["fn"], result["tp"]]])
    shares = counts / counts.sum(1, keepdims=True).clip(min=1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text = f"{counts[row, column]:,}\n{share:.2%}"
        matrix.text(column, row, text, ha="center", va="center", color="white" if share > 0.6 else "black")
    matrix.set_xticks([0, 1], ["Benign", "Attack"])
    matrix.set_yticks([0, 1], ["Benign", "Attack"])
    matrix.set(title="Confusion matrix", xlabel="Verdict", ylabel="Label")
    matrix.grid(False)

    edges = np.histogram_bin_edges(outcome.scores, 60)
    for name, scores, color in zip(("Benign", "Attack"), outcome.ranked, COLORS, strict=False):
        histogram.stairs(np.histogram(scores, edges)[0], edges, fill=True, alpha=0.6, color=color, label=name)
    histogram.axvline(0, color="black", linestyle="--", linewidth=1, label="Threshold")
    histogram.set(title="Scores", xlabel="Score", ylabel="Rows")
    histogram.legend()
    return figure
