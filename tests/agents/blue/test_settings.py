import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents import RunSettings
from qblue.envs import InputError


@pytest.fixture
def read(tmp_path):
    def read(text, **overrides):
        (tmp_path / "settings.yaml").write_bytes(text.encode())
        return RunSettings.read(tmp_path / "settings.yaml", **overrides)

    return read


def test_settings_are_read_as_people_type_them(read):
    typed = "\ufeffAgent: DBM_Policy\r\nLearning-Rate: 1e-3\r\nepisodes: 1e3\r\n"
    typed += "seed: '7'\r\nhidden: 32, 16\r\ntied: OFF\r\n"
    assert read(typed) == RunSettings(
        agent="dbm-policy", learning_rate=0.001, episodes=1000, seed=7, hidden=(32, 16), tied=False
    )


def test_options_win_over_the_agents_entry_which_wins_over_the_rest(read):
    text = "gamma: 0.5\nn_epochs: 3\nseed: 1\nper_agent: {mlp: {gamma: 0.6, n_epochs: 4}, dbm: {gamma: 0.7}}"
    settings = read(text, agent="mlp", n_epochs=5)
    assert (settings.seed, settings.gamma, settings.n_epochs) == (1, 0.6, 5)
    assert read(text).gamma == 0.7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learnin_rate: 1", "Did you mean 'learning_rate'"),
        ("gamma: 2", "gamma: Input should be less than or equal to 1, not 2"),
        ("agent: dmb", "agent: Input should be 'dbm'"),
        ("hidden: [8000, 8000]", "limit of 8,192 units"),
        ("episodes: true", "episodes"),
        ("- a list", "setting: value"),
        ("seed: 1\nSEED: 2", "given twice"),
        ("per_agent: {dbm: 3}", "per_agent needs"),
        ("per_agent: {dmb: {gamma: 0.5}}", "Did you mean 'dbm'"),
    ],
)
def test_mistakes_name_the_file_item_and_cause(read, text, cause):
    with pytest.raises(InputError, match=rf"settings\.yaml.*{cause}"):
        read(text)


def test_the_paper_preset_is_the_published_one():
    settings = RunSettings(preset="paper").resolved()
    assert (settings.hidden, settings.n_reads, settings.estimator, settings.learning_rate) == (
        (64, 64),
        200,
        "published",
        3e-4,
    )
    assert not any(
        getattr(settings, name) for name in ("aids", "ties_entities", "ent_coef", "target_kl", "coupling_limit")
    )
    assert RunSettings(preset="paper").with_changes(preset="default").resolved() == RunSettings().resolved()


values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["dbm", "seed", "agent"]), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([*RunSettings.model_fields, "per_agent"]), values, max_size=2))
def test_any_file_gives_settings_that_can_be_stored_or_a_clear_error(read, content):
    try:
        settings = read(json.dumps(content)).resolved()
    except InputError as error:
        assert "settings.yaml" in str(error)
    else:
        assert not RunSettings.parse(json.loads(settings.model_dump_json())).conflicts_with(settings)
