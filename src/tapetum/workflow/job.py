"""One training of one model, however often it is interrupted and resumed."""

import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from tapetum.core import ranks
from tapetum.core.errors import without_logins
from tapetum.core.files import write_text
from tapetum.core.interruption import Interrupted
from tapetum.workflow.store import is_server
from tapetum.workflow.tracking import Curve, Run

SECONDS_BETWEEN_LOGS = 10


class Job:
    def __init__(self, profile: str, folder: Path, description: Mapping[str, Any]) -> None:
        """`folder` belongs to this choice of settings, code and inputs."""
        self.profile, self.folder, self.description = profile, folder, description
        self.checkpoint = folder / "checkpoint.pt"
        # SQLite is not safe to write from several nodes, so their runs are left to `publish`.
        is_safe = is_server() or "SLURM_JOB_ID" not in os.environ
        self._is_tracked, self._log_after = is_safe and ranks.rank() == 0, 0.0

    @cached_property
    def record(self) -> dict[str, Any]:
        """What `publish` needs to find this training's run, or to make it anew."""
        file = self.folder / f"id-{ranks.rank()}"
        if not file.exists():
            write_text(file, uuid.uuid4().hex)
        return {"id": file.read_text(), **self.description}

    @contextmanager
    def running(self) -> Iterator[None]:
        self._track(lambda run: run.client.update_run(run.id, "RUNNING"))
        status = "FAILED"
        try:
            yield
            status = "FINISHED"
        except Interrupted:
            status = "KILLED"
            raise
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
            notice = "Training goes on without MLflow; `publish` will catch up."
            print(notice, without_logins(error), file=sys.stderr)
