"""The first stage, which always runs: it validates conf/ and says what each stage depends on.

DVC reruns a stage when its own section of the resolved file changes.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from kedro.pipeline import Node, Pipeline

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.core.files import read_json, value_digest
from tapetum.models.kinds import model_class
from tapetum.pipelines.catalog import entry
from tapetum.pipelines.dvc_file import dvc_path, sync
from tapetum.pipelines.graph import stages
from tapetum.pipelines.stage import Stage
from tapetum.workflow.configuration import load_profile
from tapetum.workflow.recipe import Recipe


def resolve_pipeline(profile: str, overrides: str | None = None) -> Pipeline:
    """`overrides` names a catalog entry that holds changes to conf/."""

    def run(changes: dict[str, Any] | None = None) -> dict[str, Any]:
        return resolve(profile, changes)

    return Pipeline(
        [Node(run, overrides, f"{profile}.resolved", name="resolve", namespace=profile)]
    )


def resolve(profile: str, overrides: dict[str, Any] | None = None) -> dict[str, Any]:
    graph = stages(profile, load_profile(profile, overrides))
    if sync(profile, graph):  # DVC planned from the old file, and would skip what is new
        raise UserError(
            f"The stages changed, and {dvc_path(profile)} is now up to date. Run again."
        )
    _try_new_networks(profile, graph)
    return {stage.name: asdict(stage) | {"code": stage.code()} for stage in graph}


def _try_new_networks(profile: str, graph: Sequence[Stage]) -> None:
    """Only building a network shows a wrong backbone. That is slow, so do it just once."""
    path = entry(f"{profile}.resolved").path
    try:
        tried = {value_digest(each["settings"].get("network")) for each in read_json(path).values()}
    except (OSError, ValueError):  # the first run, or a merge conflict that is about to be replaced
        tried = set()
    for stage in graph:
        if stage.node == "train" and value_digest(stage.settings["network"]) not in tried:
            from tapetum.models.backbone import load_pretrained

            recipe = Recipe.from_dict(stage.settings)
            load_pretrained(model_class(recipe.kind)(recipe.network, [Category(0, "any")]))
