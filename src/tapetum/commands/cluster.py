"""`tapetum submit`, `schedule` and `tick`, and the hidden command that Slurm's jobs run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tapetum.commands.options import ProfileName, chosen_profile
from tapetum.core.errors import UserError


def submit(
    stages: Annotated[
        list[str] | None, Argument(help="Names or patterns, such as 'evaluate_*'. By default, all.")
    ] = None,
    profile: ProfileName = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what is stale, and why.")] = False,
    status: Annotated[bool, Option("--status", help="Show the submitted jobs.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="Cancel all the submitted jobs.")] = False,
) -> None:
    """Send stale stages to Slurm, with all that they need."""
    from tapetum.pipelines.cluster import submitting

    name = chosen_profile(profile)
    if dry_run + status + cancel > 1 or (stages and (status or cancel)):
        raise UserError("Give --status or --cancel alone, with no stages and no --dry-run.")
    if status:
        submitting.status(name)
    elif cancel:
        submitting.cancel(name)
    elif dry_run:
        submitting.dry_run(name, stages or ())
    else:
        submitting.submit(name, stages or ())


def schedule(
    when: Annotated[str | None, Argument(help="Such as 12h, 7d or '0 3 * * MON'.")] = None,
    profile: ProfileName = None,
    show: Annotated[bool, Option("--list", help="Show this workspace's schedules.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="End the schedule.")] = False,
) -> None:
    """Retrain on Slurm whenever a tick finds new data."""
    from tapetum.pipelines.cluster.scheduling import Schedule
    from tapetum.workflow.cluster import slurm
    from tapetum.workflow.configuration import profile_names

    name = chosen_profile(profile)
    if bool(when) + show + cancel != 1:
        raise UserError("Give one of: an interval or a cron expression, --list, and --cancel.")
    if when:
        Schedule(name).start(when.strip())
    slurm.require()
    if cancel:
        ended = Schedule(name).cancel()
        print("The schedule has ended." if ended else f"{name} has no schedule.")
    else:
        lines = filter(None, (Schedule(each).describe() for each in profile_names()))
        print("\n".join(lines) or "There is no schedule.")


def tick(
    profile: ProfileName = None,
    slurm: Annotated[bool, Option("--slurm", help="Send the stages to Slurm.")] = False,
    successor: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Rerun what is stale, commit, push and promote. This is what cron should call."""
    from tapetum.pipelines.cluster import ticks
    from tapetum.pipelines.cluster.scheduling import Schedule

    name = chosen_profile(profile)
    if successor is None:
        with ticks.reporting_failure(name):
            ticks.tick(name, on_slurm=slurm)
    else:  # a schedule's batch script reports failures itself
        Schedule(name).move(successor)
        ticks.tick(name, on_slurm=slurm)


def job(folder: Path, name: str) -> None:
    """Run one job of a submission."""
    from tapetum.pipelines.cluster.jobs import run_job

    run_job(folder, name)
