"""Check that a darkened dataset's labels still hold."""

from PIL import Image

from tapetum.data.dataset import Dataset
from tapetum.evaluation import audit as auditing
from tapetum.evaluation.scorer import Scores
from tapetum.inference.sheets import darkening_sheet


def audit(clear: Dataset, dark: Dataset) -> tuple[Scores, Image.Image]:
    findings = auditing.audit(clear, dark)
    for warning in findings.warnings:
        print(f"Warning: {warning}")
    return findings.scores | {"warnings": findings.warnings}, darkening_sheet(clear, dark, findings)
