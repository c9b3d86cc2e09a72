import shutil
from functools import partial
from pathlib import Path

import pytest

from tapetum.pipelines import stage
from tapetum.pipelines.graph import stages
from tapetum.workflow.code_hash import PACKAGE, code_hash
from tapetum.workflow.configuration import load_profile

HTC = {"train_htc", "evaluate_htc"}


@pytest.mark.parametrize(
    ("file", "addition", "stale"),
    [
        ("models/htc/cascade.py", '# a comment\n\n"""A docstring."""', set()),
        ("models/htc/cascade.py", "IOUS = 1", HTC),
        ("models/htc/settings.py", "x = 1", HTC),
        ("models/enhancer/network.py", "x = 1", HTC | {"train_enhancer", "evaluate_enhancer"}),
        ("models/cyclegan/generator.py", "x = 1", {"train_darkener", "darken_aerial_dark"}),
        ("workflow/tracking.py", "x = 1", {"publish"}),
        ("data/demo/street.py", "x = 1", {"generate_aerial", "generate_street", "generate_night"}),
        (
            "training/loop.py",
            "x = 1",
            {"train_darkener", "train_enhancer", "train_htc", "train_nightformer"},
        ),
    ],
)
def test_an_edit_changes_only_the_stages_that_run_it(tmp_path, monkeypatch, file, addition, stale):
    monkeypatch.chdir(Path(__file__).parents[2])
    graph = stages("demo", load_profile("demo"))
    before = {each.name: each.code() for each in graph}
    copy = shutil.copytree(PACKAGE, tmp_path / "tapetum")
    (copy / file).write_text(f"{(copy / file).read_text()}\n{addition}\n")
    monkeypatch.setattr(stage, "code_hash", partial(code_hash, package=copy))
    assert {each.name for each in graph if each.code() != before[each.name]} == stale


def test_falsy_constants_differ(tmp_path):
    (package := tmp_path / "package").mkdir()
    hashes = set()
    for value in ("0", "0.0", "None", "''", "False", "()"):
        (package / "module.py").write_text(f"def f():\n    return {value}")
        hashes.add(code_hash(["package.module"], package))
    assert len(hashes) == 6
