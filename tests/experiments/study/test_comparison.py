import errno
import json
from pathlib import Path

import pytest
import yaml
from qblue import agents
from qblue.agents import Run, RunSettings
from qblue.common.errors import InputError
from qblue.common.storage import sole_writer
from qblue.experiments import StudySettings, build_report, compare

pytestmark = pytest.mark.usefixtures("no_figures")


def study(settings, resume=False, force=False, **changes):
    return compare(StudySettings.parse(settings | {"workers": 1} | changes), "study", resume=resume, force=force)


def lengths(report):
    return {agent: [len(run.returns) for run in runs] for agent, runs in report.runs.items()}


def test_a_study_trains_what_train_would_and_can_be_extended(tiny, qblue):
    entries = {"../small": {"agent": "dbm", "n_reads": 4}}
    Path("study.yaml").write_text(yaml.safe_dump(tiny | {"per_agent": entries}))
    command = ("compare", "--out", "study", "--workers", 1, "--json")
    summary = json.loads(qblue(*command, "--config", "study.yaml", "--seeds", 1, "--first-seed", 7).stdout)
    assert summary == json.loads(Path("study/summary.json").read_text())
    assert {name: agent["sampler"] for name, agent in summary["agents"].items()} == {"stock": None, "../small": "gibbs"}
    assert summary["do_nothing"] == pytest.approx(Run("study/do-nothing").rewards.mean())

    stored = Run("study/runs/%2E.%2Fsmall/seed-7")
    alone = agents.train(RunSettings.parse(tiny | entries["../small"] | {"seed": 7}), "alone")
    assert stored.settings == alone.settings
    assert stored.rewards.tolist() == alone.rewards.tolist()

    assert "--resume" in qblue(*command).stderr
    assert qblue(*command, "--resume", "--seeds", 2, "--episodes", 3).returncode == 0
    assert qblue(*command, "--resume", "--agents", "random").returncode == 0
    assert lengths(build_report("study")) == {"stock": [3, 3], "../small": [3, 3], "random": [3, 3]}
    assert Run(stored.path).seconds[:2].tolist() == stored.seconds.tolist()  # kept, not trained again


def test_runs_from_train_are_adopted_only_if_their_settings_match(tiny):
    early = agents.train(RunSettings.parse(tiny | {"agent": "mlp"}), "study/runs/mlp/seed-0")
    written = (early.path / "episodes.csv").read_text()
    assert build_report("study").analysis.do_nothing is not None
    with pytest.raises(InputError, match=r"seed-0 does not belong to this study: its gamma is .*, not 0\.123"):
        study(tiny, resume=True, agents="mlp", gamma=0.123)
    with pytest.raises(InputError, match="env is six-node, not paper"):
        study(tiny, resume=True, agents="random", env="paper")
    assert lengths(study(tiny, resume=True, agents="mlp", seeds=2)) == {"mlp": [2, 2]}
    assert (early.path / "episodes.csv").read_text() == written

    Path("short.yaml").write_text("num_train_steps: 9\n")
    with pytest.raises(InputError, match=r"short\.yaml has changed"):
        study(tiny, resume=True)
    study({}, resume=True, seeds=3)  # on the scenario that its runs have stored
    assert [episode.steps for episode in Run("study/runs/mlp/seed-2").episodes] == [8, 8]


def test_the_do_nothing_level_is_that_of_the_scenario_as_it_was_trained_on(tiny):
    Path("short.yaml").write_text("num_train_steps: 60\n")
    idle = agents.train(RunSettings.parse(tiny | {"agent": "do-nothing"}), "idle")
    agents.train(RunSettings.parse(tiny | {"agent": "mlp"}), "study/runs/mlp/seed-0")
    Path("short.yaml").write_text("num_train_steps: 90\n")
    assert build_report("study").analysis.do_nothing == pytest.approx(idle.rewards[0]) != 0


def test_a_resumed_study_keeps_the_defaults_it_began_with_and_runs_nothing_that_it_names(tiny, monkeypatch):
    study(tiny, agents="mlp", seeds=1, do_nothing=0)
    stored = json.loads(Path("study/study.json").read_text())
    stored["settings"] |= {"cluster": "tcp://127.0.0.1:1", "primaite_python": "./theirs", "since_retired": 1}
    Path("study/study.json").write_text(json.dumps(stored))
    monkeypatch.setattr("qblue.agents.blue.settings.preset_overrides", lambda preset, kind: {"gamma": 0.123})
    assert lengths(study({}, resume=True, seeds=2)) == {"mlp": [2, 2]}
    assert Run("study/runs/mlp/seed-1").settings.gamma == Run("study/runs/mlp/seed-0").settings.gamma != 0.123
    assert "theirs" not in Path("study/study.json").read_text()


@pytest.mark.parametrize(("command", "name"), [("compare", "study.json"), ("tune", "tune.json"), ("tune", "best.yaml")])
def test_a_users_file_of_the_same_name_stays(qblue, tmp_path, command, name):
    (tmp_path / name).write_text('{"mine": 1}')
    assert "so it stays" in qblue(command, "--out", tmp_path, "--force").stderr
    assert (tmp_path / name).read_text() == '{"mine": 1}'


def test_a_failed_run_is_reported_spares_the_others_and_is_tried_again(tiny, qblue, monkeypatch):
    train = agents.train

    def disk_full_for_seed_1(settings, out, **options):
        if settings.seed == 1:
            raise OSError(errno.ENOSPC, "No space left on device")
        return train(settings, out, **options)

    Path("study.yaml").write_text(yaml.safe_dump(tiny | {"agents": "random", "seeds": 3, "workers": 1}))
    with monkeypatch.context() as patch:
        patch.setattr(agents, "train", disk_full_for_seed_1)
        done = qblue("compare", "--config", "study.yaml", "--out", "study")
    assert done.returncode == 1 and "random/seed-1 failed: [Errno 28] No space left" in done.stdout
    assert lengths(build_report("study")) == {"random": [2, 0, 2]}

    Path("study/runs/random/seed-2/episodes.csv").write_text("episode,ste")
    assert list(build_report("study").failures) == ["random/seed-1", "random/seed-2"]
    mended = study({}, resume=True)
    assert (mended.failures, lengths(mended)) == ({}, {"random": [2, 2, 2]})


def test_force_removes_only_our_files_and_only_for_a_study_that_can_start(tiny):
    study(tiny, agents="random,do-nothing", seeds=2)
    assert not Path("study/do-nothing").exists()
    Path("study/runs/random/seed-1/notes.txt").write_text("mine")
    for mistake in ({"env": "six-nodes"}, {"baseline": "nobody"}, {"sampler": "qpu"}):
        with pytest.raises(InputError):
            study(tiny, force=True, **mistake)
    assert Run("study/runs/random/seed-1").finished
    assert lengths(study(tiny, force=True, agents="random", seeds=1)) == {"random": [2]}
    assert [path.name for path in Path("study/runs/random/seed-1").iterdir()] == ["notes.txt"]
    assert not Path("study/runs/do-nothing").exists()


def test_a_second_command_on_the_folder_is_refused(tiny, qblue):
    study(tiny, agents="random", seeds=1)
    with sole_writer(Path("study")):
        for command in (("compare", "--force", "--out"), ("tune", "--out"), ("report",)):
            assert "Another command is writing" in qblue(*command, "study").stderr


def test_an_environment_that_cannot_do_nothing_says_so(tiny):
    report = study({"env": "gym:CartPole-v1", "episodes": 2}, agents="random", seeds=1)
    assert report.analysis.target is None and "--target" in report.headline()
    assert any("no action that does nothing" in note for note in report.notes())


def test_all_runs_share_one_qpu_budget(tiny):
    emulated = tiny | {"agents": "dbm-value", "sampler": "emulator", "hidden": [2, 2], "n_reads": 2, "do_nothing": 0}
    study(emulated, seeds=1)
    spent = sum(json.loads(Path("study/qpu-ledger").read_text())["qpu_seconds"].values())
    assert spent > 0
    report = study({}, resume=True, seeds=2, qpu_budget=spent * 1.001)
    assert list(report.failures) == ["dbm-value/seed-1"]
    assert "budget" in report.failures["dbm-value/seed-1"]
    assert any("emulator is classical" in note for note in report.notes())
    with pytest.raises(InputError, match="cluster cannot share"):
        study({}, resume=True, cluster="tcp://127.0.0.1:1")


def test_a_setting_that_no_agent_uses_is_named(tiny):
    with pytest.warns(UserWarning, match="Every agent of this study ignores these settings: hidden, n_steps"):
        study(tiny, agents="random", seeds=1, do_nothing=0)


def test_a_token_is_never_stored(tiny, qblue):
    Path("study.yaml").write_text("sampler: emulator\nsampler_options: {token: secret}\n")
    assert qblue("compare", "--config", "study.yaml", "--agents", "random", "--out", "study").returncode == 2
    assert not Path("study/study.json").exists()
