"""The Kedro pipelines and catalog, from which each dvc.yaml is generated."""
