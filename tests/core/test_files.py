import pytest

from tapetum.core.errors import UserError
from tapetum.core.files import replacing
from tapetum.core.hardware import Hardware


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    (file := tmp_path / "result.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(file) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(file, "old")]


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("first", "second"):
        with replacing(tmp_path / "out") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["second"]


@pytest.mark.parametrize("variable", ["TAPETUM_DEVICE", "TAPETUM_PRECISION", "TAPETUM_WORKERS"])
def test_a_wrong_variable_is_named(monkeypatch, variable):
    monkeypatch.setenv(variable, "fast")
    with pytest.raises(UserError, match=variable):
        Hardware.detect()
