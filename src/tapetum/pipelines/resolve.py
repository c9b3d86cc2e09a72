"""The first stage, which always runs: it validates conf/ and says what each stage depends on.

DVC reruns a stage when its own section of the resolved file changes.
"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kedro.pipeline import Node, Pipeline

from tapetum.core.errors import UserError
from tapetum.core.files import read_json
from tapetum.pipelines.catalog import entry
from tapetum.pipelines.dvc_file import dvc_path, sync
from tapetum.pipelines.graph import stages
from tapetum.pipelines.stage import Stage
from tapetum.pipelines.weights import backbones_of, load_backbones
from tapetum.workflow.code_hash import remembering
from tapetum.workflow.configuration import load_profile

CODE_MEMO = Path("data/.digests/.code.json")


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
    load_backbones(each | {"pretrained": False} for each in _new_backbones(profile, graph))
    with remembering(CODE_MEMO):
        return {stage.name: asdict(stage) | {"code": stage.code()} for stage in graph}


def _new_backbones(profile: str, graph: Sequence[Stage]) -> list[Any]:
    """Building them is slow, so each is tried just once."""
    try:
        sections = read_json(entry(f"{profile}.resolved").path).values()
    except (OSError, ValueError):  # the first run, or a merge conflict that is about to be replaced
        sections = []
    tried = backbones_of(section["settings"] for section in sections)
    wanted = backbones_of(stage.settings for stage in graph)
    return [settings for digest, settings in wanted.items() if digest not in tried]
