"""The pipelines that `kedro run` finds: each profile, and each of its stages after `resolve`."""

from kedro.pipeline import Pipeline

from tapetum.pipelines.graph import stages
from tapetum.pipelines.resolve import resolve_pipeline
from tapetum.pipelines.wiring import pipeline_of
from tapetum.workflow.configuration import load_profile, profile_names


def register_pipelines() -> dict[str, Pipeline]:
    pipelines: dict[str, Pipeline] = {}
    for profile in profile_names():
        resolve = resolve_pipeline(profile, "params:overrides")
        own = {stage.name: pipeline_of(stage) for stage in stages(profile, load_profile(profile))}
        pipelines |= {f"{profile}.{name}": resolve + pipeline for name, pipeline in own.items()}
        pipelines[profile] = Pipeline([resolve, *own.values()])
    return pipelines | {"__default__": pipelines[profile_names()[0]]}
