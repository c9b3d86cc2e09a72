"""Run a stage's Kedro pipeline, in place or into its scratch folder."""

import logging
from inspect import isgeneratorfunction
from pathlib import Path

from kedro.io import DataCatalog, DatasetError, MemoryDataset
from kedro.pipeline import Pipeline

from tapetum.core.errors import UserError
from tapetum.pipelines.catalog import entry
from tapetum.pipelines.launching import Devices, spread
from tapetum.pipelines.plan import WORKSPACE, Plan
from tapetum.pipelines.stage import Stage
from tapetum.pipelines.wiring import pipeline_of
from tapetum.workflow.scratch import Scratch, link

logging.getLogger("kedro").addHandler(logging.NullHandler())  # or it repeats a node's error


def build(plan: Plan, stage: Stage) -> Scratch:
    """Compute a stage unless its scratch folder is complete, and link its outputs into place."""
    scratch = fill(plan, stage)
    for path in output_paths(stage) if Devices.asked(stage).node == 0 else ():
        link(scratch.outputs / path, plan.root / path)
    return scratch


def fill(plan: Plan, stage: Stage) -> Scratch:
    scratch, devices = plan.scratch(stage), Devices.asked(stage)
    if devices.node > 0:  # the first node locks, writes and seals
        if not scratch.is_complete:
            scratch.work.mkdir(parents=True, exist_ok=True)  # or NFS may remember it as absent
            spread(devices, _compute, stage, plan.root, scratch.outputs)
        return scratch
    with scratch.locked():
        if not scratch.is_complete:
            scratch.clear_outputs()
            spread(devices, _compute, stage, plan.root, scratch.outputs)
            scratch.seal()
    return scratch


def output_paths(stage: Stage) -> list[Path]:
    return [entry(name).path for name in stage.outputs]


def run_pipeline(
    pipeline: Pipeline, inputs: Path = WORKSPACE, outputs: Path | None = WORKSPACE
) -> None:
    """Read below `inputs`, and write below `outputs` or nowhere."""
    roots = dict.fromkeys(pipeline.inputs(), inputs) | dict.fromkeys(pipeline.outputs(), outputs)
    catalog = DataCatalog.from_config(
        {
            name: {"type": entry(name).type, "filepath": str(root / entry(name).path)}
            for name, root in roots.items()
            if root
        }
    )
    for name in pipeline.outputs() if outputs is None else ():
        catalog[name] = MemoryDataset(copy_mode="assign")
    try:
        _run(pipeline, catalog)
    except DatasetError as error:
        if isinstance(error.__cause__, UserError | OSError):
            raise error.__cause__ from None
        raise


def _run(pipeline: Pipeline, catalog: DataCatalog) -> None:
    """Kedro's runners take a third of a second to import, and only a node that yields needs one."""
    if any(isgeneratorfunction(node.func) for node in pipeline.nodes):
        from kedro.runner import SequentialRunner

        SequentialRunner().run(pipeline, catalog)
        return
    for node in pipeline.nodes:
        for name, value in node.run({name: catalog.load(name) for name in node.inputs}).items():
            catalog.save(name, value)


def _compute(rank: int, stage: Stage, root: Path, outputs: Path) -> None:
    run_pipeline(pipeline_of(stage, root, writes=rank == 0), root, outputs if rank == 0 else None)
