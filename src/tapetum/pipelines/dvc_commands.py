"""Drive DVC from our own commands, one command at a time."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from tapetum.core.errors import UserError
from tapetum.pipelines.dvc_file import dvc_path
from tapetum.workflow.scratch import SCRATCH

HELD, LINK_ONLY = "TAPETUM_HELD", "TAPETUM_LINK_ONLY"
PATIENCE = 10  # seconds; a killed stage's loaders hold its lock for a moment longer


class Busy(UserError):
    """Another command is at work on the profile."""


class _LockLoader(yaml.CSafeLoader):
    """DVC writes YAML 1.2, in which 5e-05 is a number. Its own parser is far slower."""


_LockLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^-?\d+e[-+]\d+$"), None)


@contextmanager
def holding(profile: str, patience: float = PATIENCE) -> Iterator[None]:
    """Keep other commands out. DVC's own locks go by process ids, which hold on one node alone."""
    if os.environ.get(HELD) == profile:
        yield
        return
    SCRATCH.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(SCRATCH / f"{profile}.lock").acquire(patience)
    except Timeout:
        raise Busy(f"Another command is running the profile {profile}. Let it end.") from None
    with lock:
        os.environ[HELD] = profile
        try:
            yield
        finally:
            del os.environ[HELD]


def dvc(*arguments: str, capture: bool = False, **variables: str) -> str:
    """Stages call `tapetum`, which under cron or Slurm need not be on the path."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    sys.stdout.flush()
    result = subprocess.run(
        [sys.executable, "-m", "dvc", "--wait-for-lock", *arguments],
        env=os.environ | variables | {"PATH": path},
        stdout=subprocess.PIPE if capture else None,
        text=True,
    )
    if result.returncode:
        raise UserError(f"`dvc {arguments[0]}` failed, for the reason above.")
    return result.stdout


def targets(profile: str, names: Iterable[str]) -> list[str]:
    return [f"{dvc_path(profile).as_posix()}:{name}" for name in names]


def changes(profile: str, names: Iterable[str]) -> dict[str, list[Any]]:
    """What `dvc status` says of each of these stages that has changed."""
    status = json.loads(dvc("status", "--json", *targets(profile, names), capture=True))
    return {address.rpartition(":")[2]: each for address, each in status.items()}


def lock_path(profile: str) -> Path:
    return dvc_path(profile).with_suffix(".lock")


def recorded(profile: str) -> dict[str, Any]:
    """The stages in dvc.lock."""
    file = lock_path(profile)
    lock = yaml.load(file.read_bytes(), _LockLoader) if file.exists() else None
    return (lock or {}).get("stages", {})


def has_remote() -> bool:
    return "core.remote=" in dvc("config", "--list", capture=True)
