"""cluster.yml, in conf/base, conf/<profile> and conf/local. No stage depends on it."""

from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

from tapetum.core.errors import UserError
from tapetum.core.settings import Settings, non_negative, positive
from tapetum.workflow.configuration import CONF
from tapetum.workflow.local import read_local
from tapetum.workflow.validation import SettingError, merge, validate


@dataclass(frozen=True)
class Resources(Settings):
    partition: str | None = None
    nodes: int = positive(1)
    gpus: int = non_negative(0)  # on each node
    cpus: int = positive(4)  # for each GPU, or for the job if it has none
    memory_gb: float = positive(16)  # likewise
    hours: float = positive(4)
    options: tuple[str, ...] = ()  # more for sbatch, such as --account=lab

    def __post_init__(self) -> None:
        if any(option.startswith(("--clusters", "-M")) for option in self.options):
            raise ValueError("jobs cannot be followed on another cluster, so submit from that one")


@dataclass(frozen=True)
class Cluster(Settings):
    cpu: Resources = Resources()
    gpu: Resources = Resources(gpus=1, cpus=8, memory_gb=48, hours=24)  # for stages that run models
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)  # changes, by name or pattern
    prologue: str = ""  # shell lines that start every job
    container: str = ""  # a command that runs `python` in a container
    mail: str = ""  # an address for Slurm to tell of failures
    on_failure: str = ""  # a shell command, which gets the message on its standard input

    def resources(self, name: str, *, runs_models: bool = False) -> Resources:
        """Later patterns win. Only its exact name can give GPUs to a stage that runs no model."""
        values = asdict(self.gpu if runs_models else self.cpu)
        for pattern, changes in self.stages.items():
            if fnmatchcase(name, pattern):
                is_open = runs_models or pattern == name
                values |= {
                    k: v for k, v in changes.items() if is_open or k not in {"gpus", "nodes"}
                }
        return validate(Resources, values)


def load_cluster(profile: str) -> Cluster:
    files = [CONF / folder / "cluster.yml" for folder in ("base", profile, "local")]
    try:
        cluster = validate(Cluster, reduce(merge, map(read_local, files), asdict(Cluster())))
        for pattern, changes in cluster.stages.items():
            validate(Resources, changes, "stages", pattern)
    except SettingError as error:
        raise UserError(f"{' or '.join(str(f) for f in files if f.exists())}: {error}") from None
    return cluster
