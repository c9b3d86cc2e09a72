import sys

import numpy as np
import pytest
from PIL import Image
from support import run, save

from tapetum.commands.app import main


@pytest.fixture
def tapetum(tmp_path, monkeypatch):
    """Run a command, and return its exit message, or 0."""
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "photos/a.png", np.full((40, 40, 3), 128, np.uint8))
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/b.jpg").write_text("not a picture")

    def call(line):
        monkeypatch.setattr(sys, "argv", ["tapetum", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return call


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("init ws --minutes 3", "--instances"),
        ("init ws --instances nowhere", "nowhere does not exist"),
        ("init ws --instances photos", "photos has no labels of objects"),
        ("init ws --masks photos", "photos has no pictures with masks"),
        ("init ws --night broken", "b.jpg"),
        ("init ws --night photos --minutes nan", "--minutes"),
        ("init photos --night photos", "photos exists"),
        ("predict gone.safetensors photos --out ws", "gone.safetensors"),
        ("predict broken/b.jpg photos --out ws", "b.jpg is damaged"),
        ("evaluate broken/b.jpg photos --stops 0,x", "--stops"),
        ("darken photos --out ws --stops -1", "--stops"),
        ("darken broken --out ws --stops 1", "b.jpg"),
        ("darken nowhere --out ws --stops 1", "nowhere"),
        ("predict gone photos --out ws --scale 0", "scale"),
        ("check photos --bands 1,2", "--bands"),
        ("check nowhere", "nowhere does not exist"),
        ("export broken/b.jpg --out ws", ".onnx"),
        ("unpack photos --out ws", "photos is not"),
        ("sync", "Go to a workspace"),
        ("ui", "Go to a workspace"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tapetum, tmp_path, line, named):
    message = tapetum(line)
    assert named in message and "\n" not in message
    assert sorted(each.name for each in tmp_path.iterdir()) == ["broken", "photos"]


def test_darken_takes_grey_128_to_14_at_four_stops(tapetum):
    assert tapetum("darken photos --out dark --stops 4") == 0
    assert np.mean(Image.open("dark/a.png")) == pytest.approx(14, abs=0.7)


def test_help_imports_nothing_heavy(tmp_path):
    imports = run(tmp_path, sys.executable, "-X", "importtime", "-m", "tapetum", "--help").stderr
    assert "typer" in imports
    assert not any(f" {name}\n" in imports for name in ("torch", "numpy", "kedro", "mlflow"))
