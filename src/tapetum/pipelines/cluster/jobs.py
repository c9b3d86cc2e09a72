"""What a submission's jobs do. All but `finish` run its snapshot of the code, and never DVC."""

import signal
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.core.interruption import Interrupted
from tapetum.pipelines.cluster.submission import FINISH, Submission
from tapetum.pipelines.computing import build
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.reporting import publish_without, report_without
from tapetum.pipelines.stage import RESUME


def run_job(folder: Path, name: str) -> None:
    submission = Submission.read(folder)
    if name == FINISH:
        _finish(submission)
        return
    plan = Plan.read(submission.profile, submission.snapshot)
    if name == "publish":  # so that what was computed reaches MLflow, whatever was edited since
        done = plan.leading_to(filter(submission.has_succeeded, submission.sections))
        publish_without(plan, plan.stages.keys() - {stage.name for stage in done})
    else:
        _run_stage(submission, plan, name)


def _run_stage(submission: Submission, plan: Plan, name: str) -> None:
    """The batch script goes by marks, as `srun` blurs the exit statuses of several nodes."""
    stage = plan.stages[name]
    if stage.node in RESUME:
        signal.signal(signal.SIGTERM, _stop)
    try:
        if submission.current.get(name) == plan.scratch(stage).key:
            print(f"The inputs of {name} turned out as before, so its results stand.")
        else:
            build(plan, stage)
    except BaseException as error:
        submission.file(name, "stopped" if isinstance(error, Interrupted) else "failed").touch()
        raise


def _stop(*_: object) -> None:
    """Outside their loops, training and darkening have nothing to save."""
    raise Interrupted("Stopped.")


def _finish(submission: Submission) -> None:
    """No stock is taken of the data, so pictures that came meanwhile wait for the next run."""
    from tapetum.pipelines.cluster.recording import record
    from tapetum.pipelines.cluster.ticks import keep
    from tapetum.pipelines.dvc_commands import holding
    from tapetum.pipelines.staleness import look, stale

    profile, sent = submission.profile, list(submission.sections)
    undone = [name for name in sent if not submission.has_succeeded(name)]
    failed = [name for name in undone if submission.file(name, "log").exists()] or undone
    faults = [f"{name}: {submission.state(name, {})}" for name in failed]
    with holding(profile, patience=-1):
        submission.drop_snapshot()
        plan, wanted = look(profile, fetch="none")
        left = record(plan, wanted, stale(plan, wanted))
        if outdated := [name for name in sent if name in left and name not in undone]:
            notice = f"These have gone stale since, so DVC skips them: {', '.join(outdated)}."
            (faults.append if submission.is_tick else print)(notice)
        try:
            if submission.is_tick and not left:
                keep(profile)
        finally:
            report_without(plan, left)
    if faults:
        raise UserError("\n  ".join(["Not all is finished.", *faults]))
