"""Slurm: what jobs ask for, their scripts, and its commands."""
