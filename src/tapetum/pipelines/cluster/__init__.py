"""Stages as Slurm jobs, and retraining on a schedule."""
