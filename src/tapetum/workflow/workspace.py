"""Write a workspace: a git and DVC repository in which `dvc repro` does the rest."""

import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from tapetum.core.errors import UserError
from tapetum.core.files import write_text
from tapetum.workflow.local import SOURCES
from tapetum.workflow.starting import START

if TYPE_CHECKING:
    from tapetum.models.model import Model

PROFILE = "default"
PARAMETERS_HEADER = f"""\
# Edit, then run `dvc repro`. A model's `network`, `augmentation` and `training` change the settings
# of its size, which reports/{PROFILE}/resolved-params.json lists in full after a run.
# `symmetry: square` turns pictures, as suits overhead views. For upright ones, use `mirror`.
"""
GITIGNORE = """\
.draft-*
/conf/local/
/data/
/dvc_plots/
/mlflow/
/reports/**/*.html
/reports/**/*.jpg
/reports/**/*.png
"""
KEDRO_PROJECT = """\
[tool.kedro]
package_name = "tapetum"
project_name = "Tapetum workspace"
kedro_init_version = "1.7.0"
source_dir = "."
"""
DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


def plain_name(folder: Path) -> str:
    return re.sub("[^A-Za-z0-9_.]+", "-", folder.resolve().name).strip("-") or "workspace"


def demo_parameters() -> dict[str, Any]:
    """A wheel has its own copy of the checkout's."""
    own, checkout = Path(__file__).with_name("demo.yml"), Path(__file__).parents[3]
    return yaml.safe_load(
        (own if own.exists() else checkout / "conf/demo/parameters.yml").read_bytes()
    )


def check_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder. Choose another.")
    if not shutil.which("git"):
        raise UserError("A workspace is a git repository. Install git.")


def write_workspace(
    folder: Path,
    parameters: Mapping[str, Any],
    sources: Mapping[str, Path],
    start: "Model | None" = None,
) -> None:
    name = f"{plain_name(folder)}-{secrets.token_hex(2)}"  # so that teams' models do not collide
    text = yaml.safe_dump({"workspace": name, **parameters}, sort_keys=False)
    write_text(folder / "conf" / PROFILE / "parameters.yml", PARAMETERS_HEADER + text)
    paths = {name: str(path.resolve()) for name, path in sources.items()}
    if start:
        from tapetum.models.file import save_model

        paths[START] = SOURCES.with_name(f"{START}.safetensors").as_posix()
        save_model(start, folder / paths[START])
    write_text(folder / SOURCES, yaml.safe_dump(paths, allow_unicode=True))
    write_text(folder / ".gitignore", GITIGNORE)
    write_text(folder / "pyproject.toml", KEDRO_PROJECT)  # for `kedro run`
    _run(folder, "git", "init")
    _run(folder, sys.executable, "-m", "dvc", "init")
    write_text(folder / ".dvc" / "config", DVC_CONFIG)


def commit(folder: Path, message: str, paths: Sequence[Path] = (Path(),)) -> None:
    """Commit any changes below `paths`, and nothing else. Git may not know the user yet."""
    names = [str(path) for path in paths]
    _run(folder, "git", "add", "--all", "--", *names)
    if _run(folder, "git", "diff", "--cached", "--name-only", "--", *names):
        identity = ["-c", "user.name=Tapetum", "-c", "user.email=tapetum@localhost"]
        options = ["--no-gpg-sign", "--no-verify", "-m", message]
        _run(folder, "git", *identity, "commit", *options, "--", *names)


def _run(folder: Path, *command: str) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"`{' '.join(command)}` failed in {folder}: {result.stderr.strip()}")
    return result.stdout
