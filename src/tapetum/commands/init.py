"""`tapetum init`."""

import math
import shlex
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tapetum.commands.options import Ignore
from tapetum.commands.pipeline import sync_profiles
from tapetum.core.errors import UserError


def init(
    folder: Annotated[Path, Argument(help="Where the workspace goes.")],
    instances: Annotated[Path | None, Option(help="Objects, as COCO JSON. Trains HTC.")] = None,
    masks: Annotated[Path | None, Option(help="Pictures and masks. Trains NightFormer.")] = None,
    night: Annotated[Path | None, Option(help="Unlabelled dark photos to learn from.")] = None,
    night_val: Annotated[Path | None, Option(help="Labelled real night, for scoring only.")] = None,
    ignore: Ignore = None,
    size: Annotated[Literal["tiny", "small", "base"], Option(help="Of the models.")] = "small",
    minutes: Annotated[float | None, Option(help="How long to train, on this machine.")] = None,
) -> None:
    """Start a workspace for your own data, in which `dvc repro` does the rest."""
    from tapetum.workflow import workspace
    from tapetum.workflow.defaults import default_parameters
    from tapetum.workflow.intake import read_sources
    from tapetum.workflow.profile import Profile
    from tapetum.workflow.validation import validate

    if not (instances or masks or night):
        raise UserError("There is nothing to train on. Give --instances, --masks or --night.")
    if minutes is not None and not 0 < minutes < math.inf:
        raise UserError(f"--minutes is {minutes:g}. Give a number above 0.")
    workspace.check_free(folder)
    given = {"instances": instances, "masks": masks, "night": night, "night_val": night_val}
    sources = {name: path for name, path in given.items() if path}
    datasets = read_sources(sources, ignore)
    for name, dataset in datasets.items():
        print(dataset.describe(name))
    parameters = default_parameters(datasets, size, ignore)
    if minutes:
        from tapetum.workflow.budget import plan_budget

        print("Timing a few steps...")
        budget = plan_budget(validate(Profile, parameters), datasets, minutes)
        for name, model in parameters["models"].items():
            model["training"] = {"steps": budget.steps[name]}
            print(f"  {name}: {budget.steps[name]:,} steps")
        print(
            f"Training will take about {budget.training_seconds / 60:.1f} minutes, "
            f"and the whole run about {budget.total_seconds / 60:.1f}."
        )
    workspace.write_workspace(folder, parameters, sources)
    with chdir(folder):
        sync_profiles()
    workspace.commit(folder, "Start a workspace")  # which DVC's diffs and experiments need
    print(f"Next: cd {shlex.quote(str(folder))} && dvc repro")
