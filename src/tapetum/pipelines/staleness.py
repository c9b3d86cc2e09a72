"""Which stages are stale, and why."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tapetum.core.errors import UserError, some
from tapetum.core.files import value_digest
from tapetum.pipelines.catalog import entry
from tapetum.pipelines.dvc_commands import changes, dvc, recorded, targets
from tapetum.pipelines.dvc_file import sync
from tapetum.pipelines.graph import stages
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.stage import ALWAYS_RUN, TAKE_STOCK, Stage
from tapetum.workflow.configuration import load_profile

Fetch = Literal["none", "own", "all"]  # which datasets to take stock of; `all` downloads


class Stale(NamedTuple):
    why: str
    by_itself: bool  # or else only if what comes before it turns out differently


def look(profile: str, patterns: Sequence[str] = (), *, fetch: Fetch) -> tuple[Plan, list[Stage]]:
    """Have DVC resolve a profile and take stock of its data. Returns the stages that are wanted."""
    graph = stages(profile, load_profile(profile))
    sync(profile, graph)
    draft = Plan.of(graph)
    if unknown := [pattern for pattern in patterns if not draft.matching(pattern)]:
        raise UserError(f"{profile} has no stage {some(unknown)}. `dvc stage list -A` lists them.")
    wanted = draft.leading_to(name for each in patterns or ["*"] for name in draft.matching(each))
    fetches = [
        stage.name
        for stage in wanted
        if stage.node in TAKE_STOCK
        if fetch == "all" or (fetch == "own" and not stage.settings.get("public"))
    ]
    dvc("repro", *targets(profile, ["resolve", *fetches]), capture=True)
    plan = Plan.read(profile)
    return plan, [plan.stages[stage.name] for stage in wanted if stage.node not in ALWAYS_RUN]


def stale(plan: Plan, wanted: Sequence[Stage]) -> dict[str, Stale]:
    """In the order of `wanted`, which must put parents first."""
    changed = changes(plan.profile, [stage.name for stage in wanted]) if wanted else {}
    lock, found = recorded(plan.profile), {}
    for stage in wanted:
        parents = [parent for parent in plan.parents[stage.name] if parent in found]
        if stage.name not in lock:
            found[stage.name] = Stale("it has never run", True)
        elif stage.name in changed:
            reasons = _reasons(plan, stage, lock[stage.name], changed[stage.name])
            found[stage.name] = Stale("; ".join(reasons), True)
        elif parents:
            found[stage.name] = Stale(f"it follows {some(parents, 3)}", False)
    return found


def _reasons(plan: Plan, stage: Stage, lock: Mapping[str, Any], status: list[Any]) -> Iterator[str]:
    resolved = entry(f"{plan.profile}.resolved").filepath
    before = lock.get("params", {}).get(resolved, {}).get(stage.name, {})
    if keys := list(_differences(before, plan.sections[stage.name])):
        yield f"changed: {some([key.removeprefix('settings.') for key in keys])}"
    for change in status:
        for group in change.values() if isinstance(change, dict) else ():
            yield from (f"{path} is {how}" for path, how in group.items() if isinstance(how, str))


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif value_digest(old) != value_digest(new):
        yield name
