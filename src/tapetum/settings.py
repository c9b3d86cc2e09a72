"""Kedro's settings, for `kedro run`."""

from typing import Any

from kedro.config import AbstractConfigLoader

from tapetum.pipelines.catalog import catalog_config


class Configuration(AbstractConfigLoader):
    """Each profile's `resolve` reads conf/ itself, so a session adds only its `--params`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        parameters = {"overrides": self.runtime_params}
        self.update(catalog=catalog_config(), credentials={}, parameters=parameters)


CONFIG_LOADER_CLASS = Configuration
