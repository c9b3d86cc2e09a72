"""Score a model: by darkness on its first dataset, and on the others as they are."""

from PIL import Image

from tapetum.core import ranks
from tapetum.data.dataset import Dataset
from tapetum.evaluation.findings import Findings
from tapetum.evaluation.protocols import ProtocolName
from tapetum.evaluation.scorer import MAIN_SCORES, Scores
from tapetum.evaluation.summary import Row, darkness_rows
from tapetum.inference import scoring
from tapetum.inference.predictor import Predictor
from tapetum.inference.sheets import failure_sheet, prediction_sheet
from tapetum.models.model import Model


def evaluate(
    model: Model,
    datasets: dict[str, Dataset],
    score_on: list[str],
    stops: list[float],
    protocols: list[ProtocolName],
    nights: list[str],
) -> tuple[Scores, list[Row], Image.Image, Image.Image]:
    predictor, (first, *others) = Predictor(model), score_on
    ranks.join(predictor.hardware.device)
    scores = scoring.evaluate(predictor, datasets[first], stops, protocols) | {"dataset": first}
    if others:
        scores["also"] = {
            name: scoring.evaluate(predictor, datasets[name], (), protocols) for name in others
        }
    name = MAIN_SCORES[predictor.kind]
    curve = [{"stops": row["stops"], "score": row.get(name, 0)} for row in darkness_rows(scores)]
    darkest, details = Findings(scores, nights).darkest
    sheets = (
        prediction_sheet(predictor, datasets[first]),
        failure_sheet(predictor, datasets[darkest], details),
    )
    return scores, curve, *sheets
