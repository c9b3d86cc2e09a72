"""`tapetum sync`, `report` and `promote`, and the hidden command that DVC's stages run."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tapetum.commands.options import ProfileName, chosen_profile


def sync() -> None:
    """Write each profile's dvc.yaml from conf/."""
    for path, changed in sync_profiles().items():
        print(f"{path} {'was written' if changed else 'is up to date'}.")


def sync_profiles() -> dict[Path, bool]:
    from tapetum.pipelines import dvc_file
    from tapetum.pipelines.graph import stages
    from tapetum.workflow.configuration import load_profile, profile_names

    return {
        dvc_file.dvc_path(name): dvc_file.sync(name, stages(name, load_profile(name)))
        for name in profile_names()
    }


def report(profile: ProfileName = None) -> None:
    """Write the tables and fill MLflow from what is finished. The rest shows as missing."""
    from tapetum.pipelines.dvc_commands import holding
    from tapetum.pipelines.reporting import report_without
    from tapetum.pipelines.staleness import look, stale

    name = chosen_profile(profile)
    with holding(name):
        plan, stages = look(name, fetch="own")
        report_without(plan, stale(plan, stages))


def promote(
    name: Annotated[str, Argument(help="A model's name in MLflow's registry.")],
    version: Annotated[int, Argument(min=1)],
) -> None:
    """Make a version the champion: to roll back, or after the classes have changed."""
    from tapetum.workflow.registry import crown

    crown(name, version)
    print(f"models:/{name}@champion is now version {version}.")


def stage(profile: str, name: str) -> None:
    """Run one stage, as `dvc repro` does."""
    from tapetum.pipelines.running import run_stage

    run_stage(profile, name)
