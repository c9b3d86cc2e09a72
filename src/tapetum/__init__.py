"""Segmentation in the dark."""
