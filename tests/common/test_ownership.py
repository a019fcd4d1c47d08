import pytest
from qblue.common.errors import InputError
from qblue.common.ownership import FileKind

VERDICTS = FileKind("a verdict file", rb"\Arow,attack,score")


def test_only_a_file_of_the_kind_is_replaced_or_removed(tmp_path):
    ours, theirs, folder = tmp_path / "ours.csv", tmp_path / "theirs.csv", tmp_path / "folder"
    ours.write_text("row,attack,score\n")
    theirs.write_text("notes on row,attack,score\n")
    folder.mkdir()
    VERDICTS.check_replaceable(tmp_path / "new.csv", force=False)
    VERDICTS.check_replaceable(ours)
    with pytest.raises(InputError, match="--force"):
        VERDICTS.check_replaceable(ours, force=False)
    for path in (theirs, folder):
        with pytest.raises(InputError, match="is not a verdict file"):
            VERDICTS.check_replaceable(path)
    for path in (ours, theirs, folder):
        VERDICTS.remove(path)
    assert set(tmp_path.iterdir()) == {theirs, folder}
