"""Read conf/, in the working directory."""

import re
from pathlib import Path
from typing import Any

import yaml
from kedro.config import MissingConfigException, OmegaConfigLoader
from omegaconf.errors import OmegaConfBaseException

from tapetum.core.errors import UserError
from tapetum.workflow.profile import NAME, Profile
from tapetum.workflow.validation import SettingError, validate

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
    """Merge conf/base with the profile's folder, and validate every setting."""
    loader = OmegaConfigLoader(
        str(CONF),
        env=name,
        runtime_params=overrides,
        base_env="base" if (CONF / "base").is_dir() else name,
        config_patterns={"parameters": ["parameters.yml"]},
        merge_strategy={"parameters": "soft"},
    )
    file = CONF / name / "parameters.yml"
    try:
        profile = validate(Profile, loader["parameters"])
        for model in profile.models:
            profile.recipe(model)
    except SettingError as error:
        raise UserError(f"{file}: {error}") from None
    except (
        yaml.YAMLError,
        OmegaConfBaseException,
        MissingConfigException,
        AttributeError,  # a list, where Kedro expects names
        OSError,
        ValueError,
    ) as error:
        raise UserError(f"Cannot read {file}, or conf/base: {error}") from error
    return profile
