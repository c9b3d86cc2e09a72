"""Check that a darkened dataset's labels still hold."""

from dataclasses import replace

from PIL import Image

from tapetum.data.dataset import Dataset
from tapetum.evaluation import audit as auditing
from tapetum.evaluation.scorer import Scores
from tapetum.inference.sheets import darkening_sheet


def audit(clear: Dataset, dark: Dataset) -> tuple[Scores, Image.Image]:
    train, val = ({sample.name for sample in each} for each in (dark.train, dark.val))
    clear = replace(  # `keep` may have left some undarkened
        clear,
        train=tuple(sample for sample in clear.train if sample.name in train),
        val=tuple(sample for sample in clear.val if sample.name in val),
    )
    findings = auditing.audit(clear, dark)
    for warning in findings.warnings:
        print(f"Warning: {warning}")
    return findings.scores | {"warnings": findings.warnings}, darkening_sheet(clear, dark, findings)
