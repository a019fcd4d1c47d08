from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents import RunSettings
from qblue.common.errors import InputError
from qblue.experiments import StudySettings, TuneSettings
from qblue.experiments.study.folder import agent_name, folder_name


def read(tmp_path, text, **overrides):
    (tmp_path / "study.yaml").write_text(text)
    return StudySettings.read(tmp_path / "study.yaml", **overrides)


@pytest.mark.parametrize(
    "text",
    [
        "n_reads: 30\nper_agent:\n  Deep: {agent: dbm, hidden: [8, 8, 8]}\n",
        "N-Reads: 30\nAgents:\n  STOCK:\n  Deep:\n    Agent: DBM\n    Hidden: 8,8,8\n",
        "n_reads: 30\nagents: stock, deep\nper-agent:\n  Deep: {agent: dbm, hidden: 8x8x8}\n",
    ],
)
def test_a_study_file_names_custom_agents(tmp_path, text):
    settings = read(tmp_path, text, hidden="16")
    deep = settings.run_settings("Deep")
    assert settings.names == ["stock", "Deep"]
    assert (deep.agent, deep.hidden, deep.n_reads) == ("dbm", (8, 8, 8), 30)
    assert read(tmp_path, text, agents="deep,mlp").names == ["Deep", "mlp"]
    assert StudySettings.parse(settings.flat()) == settings


def test_nothing_shared_changes_stock():
    shared = {"learning_rate": 0.1, "hidden": 4, "preset": "paper", "sampler": "exact", "n_envs": 8, "init_from": "run"}
    assert StudySettings.parse(shared).run_settings("stock").resolved() == RunSettings(agent="stock").resolved()


def test_one_samplers_options_do_not_reach_another():
    entries = {"plain": {"agent": "dbm", "sampler": "gibbs"}}
    settings = StudySettings.parse(
        {"sampler": "emulator", "sampler_options": {"solver": "zephyr"}, "per_agent": entries}
    )
    assert [settings.run_settings(name).options() for name in ("dbm", "plain")] == [{"solver": "zephyr"}, {}]


def test_tuning_and_comparing_use_different_seeds():
    assert TuneSettings.read().seed_range.start >= StudySettings.read(seeds=20_000).seed_range.stop


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sedes: 3", "study.yaml: unknown setting 'sedes'. Did you mean"),
        ("seed: 3", "seeds and first_seed"),
        ("episodes: 0", "study.yaml: episodes: "),
        ("agents: [dbn]", "Did you mean 'dbm'"),
        ("per_agent: {stock: {learning_rate: 0.1}}", "never tuned"),
        ("per_agent: {stock: {agent: mlp}}", "built-in"),
        ("per_agent: {deep: {hidden: 8}}", "needs a line such as"),
        ("per_agent: {deep: {agent: dbm, hiden: 8}}", "study.yaml: deep: unknown setting 'hiden'"),
        ("per_agent: {dbm: {env: ddos}}", "same for all agents"),
        ("per_agent: {dbm: {qpu_budget: 9}}", "same for all agents"),
        ("per_agent: {a: {agent: dbm}, A: {agent: mlp}}", "differ only in spelling"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text).names  # noqa: B018


words = st.sampled_from(["agents", "per_agent", "agent", "dbm", "x", "seeds", "hidden", "shared", ""])
values = st.recursive(words | st.none() | st.integers(-1, 3), lambda v: st.lists(v) | st.dictionaries(words, v))


@given(st.dictionaries(words, values, max_size=2))
def test_any_study_file_gives_settings_or_a_clear_error(data):
    try:
        assert StudySettings.parse(data).names
    except InputError as error:
        assert str(error).endswith((".", "?"))


@given(st.text(min_size=1) | st.text("./\\%2E:", min_size=1))
def test_a_name_is_one_visible_folder_and_comes_back(name):
    folder = folder_name(name)
    assert not folder.startswith(".") and not set(folder) & set('/\\:*?"<>|\0')
    assert agent_name(Path("runs", folder)) == name
