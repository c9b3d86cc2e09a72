"""What the jobs of a submission do. They run its snapshot of the code. Only the last runs DVC."""

from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.pipelines.cluster.submission import FINISH, Submission
from tapetum.pipelines.computing import build
from tapetum.pipelines.plan import Plan


def run_job(folder: Path, name: str) -> None:
    submission = Submission.read(folder)
    plan = Plan.read(submission.profile, submission.snapshot)
    if name == FINISH:
        _finish(submission, plan)
    elif submission.current.get(name) == plan.scratch(plan.stages[name]).key:
        print(f"The inputs of {name} turned out as before, so its results stand.")
    else:
        build(plan, plan.stages[name])


def _finish(submission: Submission, snapshot: Plan) -> None:
    from tapetum.pipelines.cluster.recording import record
    from tapetum.pipelines.cluster.ticks import keep, reporting_failure
    from tapetum.pipelines.dvc_commands import holding
    from tapetum.pipelines.reporting import publish_without, report_without
    from tapetum.pipelines.staleness import look, stale

    profile, sent = submission.profile, [name for name in submission.jobs if name != FINISH]
    done = [name for name in sent if submission.has_succeeded(name)]
    with reporting_failure(profile), holding(profile, patience=-1):
        plan, wanted = look(profile, download=False)
        left = record(plan, wanted, stale(plan, wanted))
        if submission.is_tick and not left:
            keep(profile)
        if outdated := [name for name in done if name in left]:
            print(
                f"Since submission these have gone stale, so DVC skips them: {', '.join(outdated)}."
            )
            present = {stage.name for stage in snapshot.leading_to(done)}
            publish_without(snapshot, snapshot.stages.keys() - present)
        report_without(plan, left)
        submission.drop_snapshot()
        if undone := [name for name in sent if name not in done]:
            failed = [name for name in undone if submission.file(name, "log").exists()] or undone
            lines = (f"{name}: {submission.state(name, {})}" for name in failed)
            raise UserError("\n  ".join([f"{len(undone)} stages did not finish.", *lines]))
