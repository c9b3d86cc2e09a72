"""`tapetum init`."""

import math
import shlex
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tapetum.commands.check import draw_labels
from tapetum.commands.options import Bands, Ignore, parsed_bands
from tapetum.commands.pipeline import sync_profiles
from tapetum.core.errors import UserError

Paths = list[Path] | None


def init(
    folder: Annotated[Path, Argument(help="Where the workspace goes.")],
    instances: Annotated[Paths, Option(help="A dataset of objects. Trains HTC.")] = None,
    masks: Annotated[Paths, Option(help="Pictures and masks. Trains NightFormer.")] = None,
    night: Annotated[Path | None, Option(help="Unlabelled dark photos to learn from.")] = None,
    night_val: Annotated[Path | None, Option(help="Labelled real night, for scoring only.")] = None,
    ignore: Ignore = None,
    bands: Bands = None,
    start: Annotated[Path | None, Option("--from", help="A model to fine-tune.")] = None,
    size: Annotated[Literal["tiny", "small", "base"], Option(help="Of the models.")] = "small",
    minutes: Annotated[float | None, Option(help="How long to train, on this machine.")] = None,
) -> None:
    """Start a workspace, in which `dvc repro` does the rest. With no data, it is the demo.

    Repeat --instances or --masks to combine datasets.
    """
    from tapetum.data.census import census, described
    from tapetum.workflow import defaults, intake, proportion, starting, workspace

    if minutes is not None and not 0 < minutes < math.inf:
        raise UserError(f"--minutes is {minutes:g}. Give a number above 0.")
    workspace.check_free(folder)
    if not (instances or masks or night):
        if night_val or start or minutes or bands or ignore is not None or size != "small":
            raise UserError("There is nothing to train on. Give --instances, --masks or --night.")
        workspace.write_workspace(folder, workspace.demo_parameters(), {})
        return _finish(folder)

    given = {"instances": instances or [], "masks": masks or []}
    sources = intake.named(given | {"night": [night], "night_val": [night_val]})
    model = start and starting.model_to_start_from(start, set(sources))
    datasets = intake.read_sources(sources, ignore, parsed_bands(bands))
    for name, dataset in datasets.items():
        print(f"{name}: {described(census(dataset, dataset))}\n")
    starts = starting.changes_for(model) if model else {}
    parameters = defaults.default_parameters(datasets, size, ignore, parsed_bands(bands), starts)
    parameters = defaults.with_weights_at_hand(parameters)
    if minutes:
        from tapetum.workflow.budget import Budget

        print("Timing a few steps...")
        budget = Budget(parameters, datasets)
        for name, steps in budget.steps(minutes).items():
            parameters["models"][name].setdefault("training", {})["steps"] = steps
            print(f"  {name}: {steps:,} steps")
    parameters = proportion.in_proportion(parameters, datasets)
    if minutes:
        training, whole = budget.minutes(parameters)
        print(
            f"Training will take about {training:.1f} minutes, and the whole run about {whole:.1f}."
        )
    workspace.write_workspace(folder, parameters, sources, model or None)
    for name, dataset in datasets.items():
        draw_labels(dataset, folder / "reports" / workspace.PROFILE / "labels" / f"{name}.jpg")
    print(f"Pictures with their labels: {folder / 'reports' / workspace.PROFILE / 'labels'}")
    return _finish(folder)


def _finish(folder: Path) -> None:
    from tapetum.workflow.workspace import commit

    with chdir(folder):
        sync_profiles()
    commit(folder, "Start a workspace")  # which DVC's diffs and experiments need
    print(f"Next: cd {shlex.quote(str(folder))} && dvc repro")
