"""Have DVC record what jobs have finished. Nothing is computed here."""

from collections.abc import Mapping, Sequence

from tapetum.pipelines.dvc_commands import LINK_ONLY, changes, dvc, targets
from tapetum.pipelines.plan import Plan
from tapetum.pipelines.stage import Stage
from tapetum.pipelines.staleness import Stale


def record(plan: Plan, wanted: Sequence[Stage], found: Mapping[str, Stale]) -> dict[str, Stale]:
    """Record each stale stage that is complete for today's settings, code and inputs.

    Returns those that are still stale.
    """
    left: dict[str, Stale] = {}
    has_recorded = False
    for stage in (stage for stage in wanted if stage.name in found):
        if not plan.has_inputs(stage) or any(each in left for each in plan.parents[stage.name]):
            left[stage.name] = found[stage.name]
        elif plan.scratch(stage).is_complete:
            only = targets(plan.profile, [stage.name])
            dvc("repro", "--single-item", "--no-run-cache", *only, capture=True, **{LINK_ONLY: "1"})
            print(f"Recorded {stage.name}.")
            has_recorded = True
        elif not has_recorded or changes(plan.profile, [stage.name]):
            left[stage.name] = Stale(found[stage.name].why, True)
    # What was recorded may have changed an input of any that wait.
    changed = changes(plan.profile, left) if has_recorded and left else {}
    return {name: Stale(why, own or name in changed) for name, (why, own) in left.items()}
