"""One training of one model, however often it is interrupted and resumed."""

import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tapetum.core.errors import UserError
from tapetum.core.files import write_text
from tapetum.workflow.tracking import Run

SCRATCH = Path("data/.scratch")
SECONDS_BETWEEN_LOGS = 10

Curve = Sequence[Mapping[str, float]]


class Job:
    """Works in a scratch folder whose `key` stands for its settings, code and inputs."""

    def __init__(self, profile: str, key: str, description: Mapping[str, Any]) -> None:
        self.profile, self.key, self.description = profile, key, description
        self.folder = SCRATCH / key
        self.checkpoint = self.folder / "checkpoint.pt"
        self._is_tracked, self._log_after = True, 0.0

    @cached_property
    def record(self) -> dict[str, Any]:
        """What `publish` needs to find this training's run, or to make it anew."""
        file = self.folder / "id"
        if not file.exists():
            write_text(file, uuid.uuid4().hex)
        return {"id": file.read_text(), "key": self.key, **self.description}

    @contextmanager
    def running(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"Another process is training this model, in {self.folder}.") from None
        with lock:
            self._track(lambda run: run.client.update_run(run.id, "RUNNING"))
            status = "FAILED"
            try:
                yield
                status = "FINISHED"
            finally:
                self._track(lambda run: run.client.set_terminated(run.id, status))

    def log(self, curve: Curve) -> None:
        """Show the curve in MLflow while it grows. `publish` adds whatever is left."""
        if time.monotonic() >= self._log_after:
            self._track(lambda run: run.log_curve(curve))
            self._log_after = time.monotonic() + SECONDS_BETWEEN_LOGS

    @cached_property
    def _run(self) -> Run:
        return Run(self.profile, self.record)

    def _track(self, action: Callable[[Run], object]) -> None:
        try:
            if self._is_tracked:
                action(self._run)
        except Exception as error:  # no fault of the tracking store may cost a training run
            self._is_tracked = False
            print(
                f"Training goes on without MLflow; `publish` will catch up. {error}",
                file=sys.stderr,
            )


def prune(key: str) -> None:
    """Delete the scratch folder of a training whose outputs are in place."""
    shutil.rmtree(SCRATCH / key, ignore_errors=True)
