"""Run one stage for DVC."""

from kedro.io import DataCatalog, DatasetError
from kedro.runner import SequentialRunner

from tapetum.core.errors import UserError
from tapetum.pipelines.catalog import catalog_config
from tapetum.pipelines.stage import Stage


def run_stage(profile: str, name: str) -> None:
    catalog = DataCatalog.from_config(catalog_config())
    resolved = f"{profile}.resolved"
    if name == "resolve":
        from tapetum.pipelines.resolve import resolve_pipeline

        pipeline = resolve_pipeline(profile)
    elif catalog[resolved].exists() and name in (sections := catalog.load(resolved)):
        pipeline = Stage.from_section(sections[name]).pipeline()
    else:
        raise UserError(f"The profile {profile} has no resolved stage {name}. Run `dvc repro`.")
    try:
        SequentialRunner().run(pipeline, catalog)
    except DatasetError as error:
        if isinstance(error.__cause__, UserError | OSError):
            raise error.__cause__ from None
        raise
