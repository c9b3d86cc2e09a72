"""Read conf/, in the working directory."""

import re
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tapetum.core.errors import UserError
from tapetum.workflow.profile import NAME, Profile
from tapetum.workflow.validation import SettingError, merge, validate

CONF = Path("conf")


def profile_names() -> list[str]:
    """Every profile. The first is the one whose stages are in the root dvc.yaml."""
    names = {file.parent.name for file in CONF.glob("*/parameters.yml")} - {"base", "local"}
    if not names:
        raise UserError(f"{Path.cwd()} has no conf/<profile>/parameters.yml. Go to a workspace.")
    for name in names:
        if not re.match(NAME, name):
            raise UserError(f"Rename {CONF / name}, using small letters, digits and underscores.")
    return sorted(names, key=lambda name: (name != "default", name != "demo", name))


def load_profile(name: str, overrides: dict[str, Any] | None = None) -> Profile:
    """Merge conf/base, the profile's folder and any overrides, and validate every setting."""
    files = [CONF / folder / "parameters.yml" for folder in ("base", name)]
    files = [file for file in files if file.exists()]
    layers = [*map(_read, files), overrides or {}]
    try:
        profile = validate(Profile, reduce(merge, layers))
        for model in profile.models:
            profile.recipe(model)
    except SettingError as error:
        raise UserError(f"{' or '.join(map(str, files))}: {error}") from None
    return profile


def _read(file: Path) -> Any:
    """Through OmegaConf, as Kedro does: it reads 1e-4 as a number, and refuses repeated names."""
    try:
        values = OmegaConf.to_container(OmegaConf.load(file), resolve=True)
    except (yaml.YAMLError, OmegaConfBaseException, OSError, ValueError) as error:
        raise UserError(f"Cannot read {file}: {error}") from error
    if not isinstance(values, dict):
        raise UserError(f"{file} must hold names and their values, not a list.")
    return values
