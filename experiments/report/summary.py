"""A report's content: summary.json, and the sentences that the page and the terminal share."""

import statistics
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from ..plateau import Analysis, Pair, final_level
from ..plateau.estimates import ALPHA, MIN_SEEDS, smallest_p_value
from ..study.evaluations import ScenarioResult
from ..study.folder import FORMAT_VERSION
from .sources import Record
from .wording import finding

NO_DIFFERENCE = "no difference shown"


@dataclass(frozen=True)
class Report:
    """The runs of a study and what they show.

    Attributes:
        unit: What the curves measure: `return`, or PrimAITE's `reward per step`.
        target_given: The target is the user's, not the one that follows from the runs.
        idle_agents: The agents that do nothing, whatever their names.
        do_nothing_error: Why the do-nothing return could not be measured.
        evaluated: How the trained agents did on each scenario, if `qblue evaluate` has played the study.
    """

    runs: dict[str, list[Record]]
    analysis: Analysis
    unit: str
    target_given: bool
    idle_agents: tuple[str, ...] = ()
    do_nothing_error: str | None = None
    evaluated: list[ScenarioResult] = field(default_factory=list)

    @property
    def env(self) -> str | None:
        names = dict.fromkeys(run.settings.env for runs in self.runs.values() for run in runs if run.settings)
        return ", ".join(names) or None

    @property
    def failures(self) -> dict[str, str]:
        """Why each failed run failed."""
        return {f"{agent}/{run.name}": run.error for agent, runs in self.runs.items() for run in runs if run.error}

    def sampler(self, agent: str) -> str | None:
        settings = next((run.settings for run in self.runs[agent] if run.settings), None)
        return settings.sampler if settings and settings.kind.is_sampled else None

    @property
    def learners(self) -> dict[str, list[Record]]:
        """The runs of every agent that is not a reference."""
        return {agent: runs for agent, runs in self.runs.items() if not self.analysis.agents[agent].reference}

    def level(self, agent: str, run: Record) -> float | None:
        """A run's final level. A reference does not learn, so all its episodes count."""
        if self.analysis.agents[agent].reference:
            return float(run.returns.mean()) if len(run.returns) else None
        return final_level(run.returns) if run.finished else None

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        analysis = self.analysis
        return {
            "format_version": FORMAT_VERSION,
            "env": self.env,
            "unit": self.unit,
            "finding": self.finding(),
            "do_nothing": analysis.do_nothing,
            "target": analysis.target,
            "target_given": self.target_given,
            "baseline": analysis.baseline,
            "agents": {agent: self.agent_summary(agent) for agent in self.runs},
            "pairs": [asdict(pair) | {"verdict": self.verdict(pair)} for pair in analysis.pairs],
            "failures": self.failures,
            "notes": list(self.notes()),
        }

    def finding(self) -> str:
        """What the study shows, in a sentence."""
        idle = self.analysis.do_nothing
        if self.analysis.target is not None or (idle is not None and not self.learners):
            return finding(self.analysis)
        if idle is None:
            return "No plateau is given: the do-nothing level is unknown. Pass --do-nothing or --target."
        return f"No agent clearly beats doing nothing ({idle:.4g}), so no plateau is given."

    def levels(self) -> str:
        """The target and the do-nothing return, if there is a target."""
        target, idle = self.analysis.target, self.analysis.do_nothing
        known_idle = "" if idle is None else f" Doing nothing gives {idle:.4g}."
        return (
            "" if target is None else f"Target {self.unit}: {target:.4g}{' (given)' * self.target_given}.{known_idle}"
        )

    def headline(self) -> str:
        return f"{self.finding()}\n{self.levels()}".strip()

    def notes(self) -> Iterator[str]:
        """What a reader must know before quoting the numbers."""
        analysis = self.analysis
        every_run = [run for runs in self.runs.values() for run in runs]
        if self.do_nothing_error:
            yield f"The do-nothing return could not be measured: {self.do_nothing_error}"
        if self.target_given and analysis.target is not None and analysis.do_nothing is not None:
            if analysis.target <= analysis.do_nothing:
                yield "Doing nothing reaches this target."
            elif not any(agent.beats_do_nothing for agent in analysis.agents.values()):
                yield "No agent clearly beats doing nothing."
        if unfinished := sum(not run.finished for run in every_run):
            yield (
                f"{unfinished} of {len(every_run)} runs are unfinished. They are judged on the episodes they have, "
                "and have no final return."
            )
        for run, error in list(self.failures.items())[:10]:
            yield f"{run} failed: {error}"
        if len(lengths := {len(r.returns) for runs in self.learners.values() for r in runs if r.finished}) > 1:
            yield f"Runs have {min(lengths)} to {max(lengths)} episodes. `qblue report --episodes N` cuts them to N."
        seeds = [(len(self.runs[pair.agent]), len(self.runs[pair.other])) for pair in analysis.pairs]
        if seeds and min(map(smallest_p_value, seeds)) * len(seeds) >= ALPHA:
            yield "With so few seeds no difference can be shown, however large. Use ten or more."
        if any(len(runs) == MIN_SEEDS for runs in self.learners.values()):
            yield "Intervals from three seeds cover the truth less often than 95% of the time."
        if any(run.n_files > 1 for run in every_run):
            yield "Numbered Monitor files in one folder were merged as the parallel environments of one run."
        if any(run.settings and run.settings.init_from for run in every_run):
            yield "Some runs started from another run's weights. That run's episodes are not counted here."
        if any(self.sampler(agent) == "emulator" for agent in self.runs):
            yield "The emulator is classical. Its QPU time is what a QPU would have charged."

    def evaluation_notes(self) -> Iterator[str]:
        """How each scenario was played, what that cost on a QPU, and why runs could not play it."""
        for scenario in self.evaluated:
            choice = "always the likeliest action" if scenario.deterministic else "actions drawn as in training"
            yield f"{scenario.env}: {scenario.episodes} episodes a run from seed {scenario.seed}, with {choice}."
            for agent, result in scenario.agents.items():
                where = f"{agent} on {scenario.env}"
                if result.sampler and result.sampler != (self.sampler(agent) if agent in self.runs else None):
                    yield f"{where} played with the sampler {result.sampler}."
                if result.chain_break_fraction is not None:
                    time = "estimated QPU time (emulated)" if result.sampler == "emulator" else "QPU time"
                    broken = f"{result.chain_break_fraction:.2%} broken chains"
                    yield f"{where}: {result.qpu_seconds:.2f} s of {time}, {broken}."
                for run, cause in list(result.failures.items())[:1]:
                    yield f"{where}: {len(result.failures)} of its runs could not be played. {run}: {cause}"

    def verdict(self, pair: Pair) -> str:
        if self.analysis.target is None:
            return "no plateau"
        if min(len(self.runs[pair.agent]), len(self.runs[pair.other])) < MIN_SEEDS:
            return f"{NO_DIFFERENCE} (too few seeds)"
        return f"{pair.faster} plateaus sooner" if pair.faster else NO_DIFFERENCE

    def agent_summary(self, agent: str) -> dict[str, Any]:
        """One agent's part of `summary`."""
        runs, result = self.runs[agent], self.analysis.agents[agent]
        plateaus = result.plateau_episodes
        seconds = [run.seconds for run in runs if run.finished and run.seconds is not None]
        return {
            "sampler": self.sampler(agent),
            "seeds": len(runs),
            "plateaued": None if plateaus is None else len(runs) - plateaus.count(None),
            "censored": None if plateaus is None else plateaus.count(None),
            **asdict(result),
            "seconds": statistics.median(seconds) if seconds else None,
            "qpu_seconds": sum(run.qpu_seconds for run in runs),
            "runs": [
                {
                    "name": run.name,
                    "episodes": len(run.returns),
                    "finished": run.finished,
                    "plateau_episode": plateau,
                    "final_level": self.level(agent, run),
                    "seconds": run.seconds,
                    "qpu_seconds": run.qpu_seconds,
                    "error": run.error,
                }
                for run, plateau in zip(runs, plateaus or [None] * len(runs), strict=True)
            ],
        }
