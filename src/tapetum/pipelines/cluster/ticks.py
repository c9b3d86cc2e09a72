"""One tick of scheduled retraining: rerun what is stale, then commit and push the results."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from tapetum.core.errors import UserError, without_logins
from tapetum.pipelines.cluster.submission import Submission
from tapetum.pipelines.cluster.submitting import submit
from tapetum.pipelines.dvc_commands import Busy, dvc, has_remote, holding, lock_path, targets
from tapetum.pipelines.dvc_file import dvc_path
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.reporting import publish_without
from tapetum.pipelines.staleness import look, stale
from tapetum.workflow.cluster import slurm
from tapetum.workflow.cluster.settings import load_cluster
from tapetum.workflow.configuration import CONF
from tapetum.workflow.workspace import commit


def tick(profile: str, *, on_slurm: bool) -> None:
    print(f"Tick of {profile} at {datetime.now():%Y-%m-%d %H:%M}.")
    try:
        with holding(profile, patience=0):
            _give_way_to_earlier_jobs(profile)
            _tick(profile, on_slurm)
    except Busy as error:
        print(f"Skipped. {error}")


def keep(profile: str) -> None:
    """Commit and push all that rebuilds today's models. With no change, this does nothing."""
    paths = [CONF, dvc_path(profile), lock_path(profile), Path("reports", profile)]
    commit(Path(), f"Retrain {profile}", paths)
    if has_remote():
        dvc("push", dvc_path(profile).as_posix())


@contextmanager
def reporting_failure(profile: str) -> Iterator[None]:
    """Tell the user's `on_failure` command. The message is its input, and never a part of it."""
    command = load_cluster(profile).on_failure
    try:
        yield
    except Exception as error:
        if command:
            message = f"Tapetum failed on {profile} in {Path.cwd()}: {without_logins(error)}\n"
            subprocess.run(command, shell=True, input=message, text=True)
        raise


def _give_way_to_earlier_jobs(profile: str) -> None:
    sent = Submission.all(profile)
    queue = slurm.queue() if sent and shutil.which("squeue") else {}
    earlier = [job for submission in sent for job in submission.queued(queue).values()]
    if stuck := next((job for job in earlier if job.is_stuck), None):
        raise UserError(
            f"{stuck.name} cannot start ({stuck.reason}). Use `tapetum submit --cancel`."
        )
    if earlier:
        raise Busy("Earlier jobs are still in the queue.")


def _tick(profile: str, on_slurm: bool) -> None:
    if not on_slurm:
        if found := stale(*look(profile, fetch="all")):
            dvc("repro", *targets(profile, found))
    elif submit(profile, is_tick=True):
        return  # the submission's last job does the rest
    try:  # a remote or a tracking server that was down last time catches up here
        keep(profile)
    finally:
        publish_without(Plan.read(profile), ())
