"""Profiles, workspaces, DVC stages and MLflow runs."""
