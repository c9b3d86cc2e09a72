"""Take stock of a dataset's files, and download a public one if need be."""

from typing import Any

from tapetum.core.files import read_json
from tapetum.data.public.catalogue import public_datasets
from tapetum.pipelines.catalog import entry
from tapetum.workflow.downloads import is_at_hand
from tapetum.workflow.local import own_copies
from tapetum.workflow.sources import manifest


def fetch(profile: str, dataset: str, public: str | None) -> dict[str, Any]:
    """A clone that pulled its results needs no source."""
    pulled, pack = (entry(f"{profile}.{dataset}.{part}").path for part in ("manifest", "pack"))
    if public:
        is_elsewhere = pack.exists() and not is_at_hand(public_datasets()[public].source)
    else:
        is_elsewhere = not own_copies(dataset)
    if is_elsewhere and pulled.exists():
        print(f"The files of `{dataset}` are not here, so its last known contents stand.")
        return read_json(pulled)
    return manifest(dataset, public)
