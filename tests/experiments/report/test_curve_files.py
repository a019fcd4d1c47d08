import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.common.errors import InputError
from qblue.experiments.report import curve_files
from qblue.experiments.report.curve_files import read_curve_file

PRIMAITE = "Episode,Average Reward\r\n1,-0.5\r\n2,-0.25\r\n3,1e-05\r\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("curves") / "curve.csv"

    def write_and_read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_curve_file(path)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        PRIMAITE,
        "\ufeff" + PRIMAITE.upper(),
        PRIMAITE.replace("\r\n", "\r"),
        PRIMAITE.replace(",", ";").replace(".", ","),
        PRIMAITE.replace(",", "\t").replace("-0", "\N{MINUS SIGN}0"),
        "My results,\n\n" + PRIMAITE.replace("2,", ",\n 2, ") + ",\n",
        'average_reward,note,episode\n1e-5,"a,b",3\n"-0,5",,1\n"-0,25",,2\n',
    ],
)
def test_a_file_saved_another_way_reads_the_same(read, text):
    curve = read(text)
    assert (curve.returns.tolist(), curve.per_step) == ([-0.5, -0.25, 1e-5], True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("1,2\n3,4\n", "no learning curve"),
        ("step,loss\n1,2\n", "no learning curve"),
        ("Episode,Step,Reward\n1,1,0\n1,2,0\n", "line 3: expected episode 2, not 1"),
        (PRIMAITE.replace("3,", "4,"), "line 4: expected episode 3, not 4"),
        (PRIMAITE.replace("-0.25", "nan"), "line 3: average reward must be a finite number"),
        (PRIMAITE.replace("-0.25", "-0,25"), "line 3: 3 values where the table has 2"),
        ("#{}\nr,l,t\n1,5,0.1\n1", "line 4: 1 value where the table has 3"),
        ('episode,reward\n1,"1,250"\n2,980\n', "'1,250' in 'reward' could be 1.25 or 1250"),
        ("episode,reward,reward\n1,0,1\n", "more than one column"),
        (PRIMAITE.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_monitor_title_as_wide_as_the_table_is_not_its_header(read):
    curve = read('#{"t_start": 1.5, "env_id": "a", "note": "b"}\nr,l,t\n7,5,0.1\n')
    assert (curve.returns.tolist(), curve.started) == ([7], 1.5)
    assert read("episode,reward\n").returns.tolist() == []


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(curve_files, "MAX_BYTES", 20)
    with pytest.raises(InputError, match="larger than the limit"):
        read(PRIMAITE)


@given(st.sampled_from([PRIMAITE, '#{"t_start": 1.5}\nr,l,t\n1,5,0.1\n']), st.integers(0, 50), st.text('\0"\n,;.e-1x'))
def test_a_damaged_file_gives_a_curve_or_a_clear_error(read, text, position, insertion):
    try:
        assert (abs(read(text[:position] + insertion + text[position:]).returns) < 1e100).all()
    except InputError as error:
        assert "curve.csv" in str(error)
