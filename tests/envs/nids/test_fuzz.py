import csv
import io
from unittest import mock

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from qblue.common.errors import InputError
from qblue.common.tables.text import TextTable

from .tables import KDD_ROWS, read, save, text
from .test_sources import PACKINGS
from .test_text import FORMS

TEXTS = [form.encode() if isinstance(form, str) else form for form in (*FORMS.values(), text(KDD_ROWS))]
SNIPPETS = st.sampled_from([*(bytes([code]) for code in b"\n\r,;\t\"' .-+e0%@?\0\xff"), b"", b"nan", b'""', b"Label"])


@st.composite
def damaged(draw, originals, snippets):
    content = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        content = content[:start] + draw(snippets) + content[start + draw(st.sampled_from([0, 1, 1, 9])) :]
    return content


def outcome(path, **options):
    try:
        return read(path, **options)
    except InputError as error:
        assert str(error).startswith(str(path))
        assert str(error).isprintable()
        return None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@settings(max_examples=300)
@given(damaged(TEXTS, SNIPPETS), st.sampled_from([{}, {"columns": {"bytes": "number"}, "labelled": False}]))
def test_damaged_text_gives_a_clear_error_or_the_same_rows_by_both_parsers(folder, content, options):
    path = save(folder, content)
    quick = outcome(path, **options)
    with mock.patch.object(TextTable, "parse_quickly", return_value=None):
        careful = outcome(path, **options)
    if careful is None:
        assert quick is None
    else:
        assert_frame_equal(quick, careful, check_exact=True)


@settings(max_examples=200)
@given(damaged(list(PACKINGS.values()), st.binary(min_size=1, max_size=1)))
def test_a_damaged_archive_gives_rows_or_a_clear_error(folder, content):
    flows = outcome(save(folder, content))
    assert flows is None or flows.height > 0


@given(
    st.lists(st.tuples(st.floats(), st.text('ab,;"\t|', max_size=5), st.booleans()), min_size=1, max_size=20),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back_exactly(folder, rows, separator, quoting):
    rows = [(0.5, "<>", False), *((number, f"<{word}>", attack) for number, word, attack in rows)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=quoting).writerows([("size", "word", "Label"), *rows])
    expected = [(number, " ".join(word.split()), attack) for number, word, attack in rows]
    assert_frame_equal(
        read(save(folder, buffer.getvalue())).drop("label"),
        pl.DataFrame(expected, ["size", "word", "is_attack"], orient="row"),
        check_exact=True,
    )
