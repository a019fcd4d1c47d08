import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.common.yaml_files import MAX_BYTES, read_yaml
from qblue.envs import InputError

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_yaml(tmp_path / "file.yaml")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scalars_are_read_as_people_mean_them(read, encoding):
    text = "a: ON\r\nb: 1e9\r\nc: 010\r\nd: 1:30\r\ne: TRUE\r\nf: 2027-01-02\r\ng: -3\r\n"
    expected = {"a": "ON", "b": 1e9, "c": "010", "d": "1:30", "e": True, "f": "2027-01-02", "g": -3}
    assert read(text.encode(encoding)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a: 1\nb: [2\n", "line 3: broken YAML"),
        ("a: 1\na: 2\n", "line 2.*'a' is given twice"),
        ("a: !!python/object/apply:os.getcwd []", "broken YAML"),
        ("a: !!int x", "unreadable YAML"),
        ("[" * 40 + "]" * 40, "nested deeper"),
        ("[" * 100_000, "nest"),
        (LAUGHS, "aliases expanded"),
        ("&a [*a]", "aliases expanded"),
        ("#" * (MAX_BYTES + 1), "larger than the limit"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"file\.yaml.*{cause}"):
        read(content)


@given(
    st.lists(
        st.sampled_from([*"[]{}:,-?\n '\"", "&a ", "*a", "<<", "1e9", "=", "!!binary ", "!!set ", "!!bool ", "\0"])
    )
)
def test_any_text_gives_data_or_an_error_that_names_the_file(read, pieces):
    try:
        assert isinstance(read("".join(pieces)), dict | list | set | str | bytes | float | None)
    except InputError as error:
        assert "file.yaml" in str(error)
