import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from qblue.agents import Run, RunSettings
from qblue.common.errors import InputError
from qblue.experiments import StudySettings, TuneSettings, tune
from qblue.experiments.study.search import Search


def test_tuning_gives_equal_budgets_and_a_file_for_train_and_compare(tiny, qblue):
    Path("tune.yaml").write_text(yaml.safe_dump(tiny | {"seeds": 1, "n_reads": 4, "gamma": 0.5, "workers": 1}))
    first = json.loads(qblue("tune", "--config", "tune.yaml", "--trials", 2, "--out", "t", "--json").stdout)
    result = tune(TuneSettings.read(trials=3, workers=1), "t", resume=True)
    assert {name: len(trials) for name, trials in result.trials.items()} == {"dbm": 3, "mlp": 3}
    for name, trials in result.trials.items():
        assert [trial.settings for trial in trials[:2]] == [trial["settings"] for trial in first["trials"][name]]
        runs = [Run(f"t/trials/{name}/trial-{number}/seed-100000") for number in range(3)]
        assert len({run.settings.learning_rate for run in runs}) == 3
        assert {run.settings.gamma for run in runs} == {0.5}
        winner = runs[np.argmax([run.rewards.mean() for run in runs])].settings
        for_train = RunSettings.read("t/best.yaml", agent=name)
        for_compare = StudySettings.read("t/best.yaml").run_settings(name)
        assert winner.conflicts_with(for_train) == winner.conflicts_with(for_compare) == ["seed is 100000, not 0"]

    assert "episodes is 2, not 5" in qblue("tune", "--resume", "--episodes", 5, "--out", "t").stderr
    assert "--resume" in qblue("tune", "--out", "t").stderr


def test_several_scenarios_count_alike_whatever_their_unit_of_reward(tiny):
    given = tiny | {
        "agents": "mlp",
        "seeds": 1,
        "trials": 1,
        "workers": 1,
        "env": "proxy",
        "training_config": None,
        "also": ["ddos"],
    }
    tune(TuneSettings.parse(given), "t")
    result = tune(TuneSettings.read(trials=2, workers=1), "t", resume=True)
    first, second = ([Run(f"t/trials/mlp/trial-{n}/{at}seed-100000") for at in ("", "also-1/")] for n in (0, 1))
    assert second[1].settings.env == "ddos" and second[1].settings.learning_rate == second[0].settings.learning_rate
    shares = [(b.rewards.mean() - a.rewards.min()) / np.ptp(a.rewards) for a, b in zip(first, second, strict=True)]
    assert result.trials["mlp"][1].score == pytest.approx(np.mean(shares))
    with pytest.raises(InputError, match="its also is"):
        tune(TuneSettings.read(also=["proxy"]), "t", resume=True)


def test_stock_is_never_tuned(tiny):
    with pytest.raises(InputError, match="never tuned"):
        tune(TuneSettings.parse(tiny | {"agents": "stock,dbm"}), "t")


@pytest.mark.parametrize(("preset", "scope"), [("paper", "all"), ("default", "learning-rate")])
def test_the_learning_rate_search_homes_in_on_the_published_rate_and_replays(preset, scope):
    def run(stored):
        search, trials = Search(RunSettings(preset=preset), scope), []
        for number in range(1, 25):
            trial = search.ask(number, stored[number - 1] if number <= len(stored) else None)
            rate = trial.settings["learning_rate"]
            trial.score = None if rate > 3e-3 else -abs(np.log(rate / 3e-4))
            search.tell([trial])
            trials.append(trial)
        return trials

    trials = run([])
    assert all(list(trial.settings) == ["learning_rate"] for trial in trials)
    assert max(trial.score or -9 for trial in trials) > -0.15
    assert run(trials[:12]) == trials
