"""Slurm's commands."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tapetum.core.errors import UserError
from tapetum.workflow.cluster.settings import Resources

WARNING_SECONDS = 300  # before the time limit; Slurm may signal up to a minute sooner still
NOT_INHERITED = (
    "SQUEUE_",
    "SLURM_",
    "SRUN_",
    "SBATCH_CLUSTERS",
    "TAPETUM_HELD",
    "CUDA_VISIBLE_DEVICES",
)
STUCK = re.compile(  # the reasons for which a job would wait for ever
    r"[Hh]eld|Never|NotAllowed|BadConstraints|Invalid(Account|QOS)|Max\w*Per(Job|Node)|QOSMin"
    r"|Partition(Config|NodeLimit|TimeLimit)"
)


class Queued(NamedTuple):
    name: str
    state: str
    reason: str
    start: str

    @property
    def is_stuck(self) -> bool:
        return bool(STUCK.search(self.reason))


def require() -> None:
    if not shutil.which("sbatch"):
        raise UserError("Slurm's sbatch is not on the path. Use `dvc repro`, or `tapetum tick`.")


def options_for(resources: Resources, name: str, log: Path, mail: str = "") -> list[str]:
    devices = max(resources.gpus, 1)
    sets_memory = any(option.startswith("--mem-per-") for option in resources.options)
    return [
        f"--job-name={name}",
        f"--output={str(log.absolute()).replace('%', '%%')}",
        "--open-mode=append",
        "--export=ALL",
        f"--nodes={resources.nodes}",
        "--ntasks-per-node=1",
        f"--cpus-per-task={resources.cpus * devices}",
        *[f"--mem={math.ceil(1024 * resources.memory_gb * devices)}M"] * (not sets_memory),
        f"--time={math.ceil(60 * resources.hours)}",
        *[f"--gres=gpu:{resources.gpus}"] * bool(resources.gpus),
        *[f"--partition={resources.partition}"] * bool(resources.partition),
        *[f"--mail-user={mail}", "--mail-type=FAIL"] * bool(mail),
        *resources.options,
    ]


def warning_option(resources: Resources) -> str:
    return f"--signal=TERM@{min(WARNING_SECONDS, round(3600 * resources.hours / 4))}"


def submit(script: Path, options: Iterable[str]) -> str:
    """Returns the job's id."""
    return command("sbatch", "--parsable", *options, str(script)).strip().partition(";")[0]


def queue() -> dict[str, Queued]:
    """The jobs that have not ended, by id. Colleagues may share a workspace, so theirs too."""
    lines = command("squeue", "--all", "--noheader", "--format=%i|%T|%r|%S|%j").splitlines()
    rows = (line.split("|", 4) for line in lines)
    return {job: Queued(name, state, reason, start) for job, state, reason, start, name in rows}


def cancel(jobs: Iterable[str]) -> None:
    if jobs := list(jobs):
        command("scancel", "--quiet", *jobs)


def command(*words: str) -> str:
    """A job that submits others must not pass its own allocation on to them."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("SLURM_CONF") or not name.startswith(NOT_INHERITED)
    }
    result = subprocess.run(words, env=variables, capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"`{words[0]}` failed. Check cluster.yml. {result.stderr.strip()}")
    return result.stdout
