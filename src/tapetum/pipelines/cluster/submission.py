"""One `tapetum submit`: a snapshot of the code, settings and inputs, and the jobs that use it."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from tapetum.core.files import read_json, write_json, write_text
from tapetum.pipelines.plan import Plan
from tapetum.workflow.cluster.slurm import Queued
from tapetum.workflow.code_hash import PACKAGE
from tapetum.workflow.scratch import link

JOBS = Path("data/.jobs")
FINISH = "finish"


@dataclass
class Submission:
    profile: str
    name: str
    is_tick: bool = False
    jobs: dict[str, str] = field(default_factory=dict)  # ids, by stage
    current: dict[str, str] = field(default_factory=dict)  # keys with which a stage need not rerun
    sections: dict[str, str] = field(default_factory=dict)  # a digest of each job's settings

    @classmethod
    def new(cls, profile: str, *, is_tick: bool) -> "Submission":
        return cls(profile, f"{datetime.now():%Y-%m-%d_%H-%M-%S.%f}"[:-3], is_tick)

    @classmethod
    def read(cls, folder: Path) -> "Submission":
        return cls(**read_json(folder / "submission.json"))

    @classmethod
    def all(cls, profile: str) -> list["Submission"]:
        return [cls.read(f.parent) for f in sorted((JOBS / profile).glob("*/submission.json"))]

    def save(self) -> None:
        write_json(self.folder / "submission.json", asdict(self))

    @property
    def folder(self) -> Path:
        return JOBS / self.profile / self.name

    @property
    def snapshot(self) -> Path:
        return self.folder / "snapshot"

    def file(self, stage: str, kind: str) -> Path:
        """A job's `sh`, `log` or exit `status`, or the mark that it has `stopped` or `failed`."""
        return self.folder / f"{stage}.{kind}"

    def take_snapshot(self, plan: Plan, results: Iterable[str]) -> None:
        """Python runs the folder as a program, with its own package first on the path."""
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PACKAGE, self.snapshot / PACKAGE.name, ignore=skipped)
        write_text(self.snapshot / "__main__.py", (PACKAGE / "__main__.py").read_text())
        for path in filter(Path.exists, map(plan.path, [f"{self.profile}.resolved", *results])):
            link(path, self.snapshot / path)

    def drop_snapshot(self) -> None:
        shutil.rmtree(self.snapshot, ignore_errors=True)

    def job_name(self, stage: str) -> str:
        return f"{self.profile}.{stage}"

    def queued(self, queue: Mapping[str, Queued]) -> dict[str, Queued]:
        """The jobs that have not ended, by stage. Slurm reuses ids, so names must agree too."""
        found = {stage: queue[job] for stage, job in self.jobs.items() if job in queue}
        return {stage: job for stage, job in found.items() if job.name == self.job_name(stage)}

    def has_succeeded(self, stage: str) -> bool:
        status = self.file(stage, "status")
        return status.exists() and status.read_text().strip() == "0"

    def state(self, stage: str, queue: Mapping[str, Queued]) -> str:
        """Not every cluster keeps accounts, so each job leaves its exit status in a file."""
        log = self.file(stage, "log")
        if job := self.queued(queue).get(stage):
            detail = f"({job.reason})" if job.state == "PENDING" else f"see {log}"
            return f"{job.state.lower()} {detail}"
        if self.has_succeeded(stage):
            return "done"
        return f"failed or cancelled: see {log}" if log.exists() else "not run"
