"""Take in a model that others are to start from."""

from pathlib import Path

from tapetum.pipelines.catalog import entry
from tapetum.workflow.local import own_copies
from tapetum.workflow.sources import source_of


def adopt(profile: str, name: str) -> Path:
    """A clone that pulled it needs no source."""
    pulled = entry(f"{profile}.{name}.start").path
    return pulled if pulled.exists() and not own_copies(name) else source_of(name)
