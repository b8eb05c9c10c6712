"""What the page of a prediction shows of one series."""

from typing import Any

import numpy as np

from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.prediction import Prediction
from taucmd.report import predictions

_MOST_PLOTTED = 5


def prediction_data(found: Prediction, limit: int) -> dict[str, Any]:
    document = predictions.prediction_json(found)["prediction"]
    functions = found.forecast.functions if found.forecast else []
    shown = functions[: limit or None]
    along = np.array([point["size"] for point in document["curve"]])
    return {
        "over": found.series.over,
        "prediction": {**document, "functions": document["functions"][: len(shown)]},
        "footnote": predictions.SHARED if any(each.is_shared for each in shown) else "",
        "hidden": len(functions) - len(shown),
        "plotted": [each.model.at(along).tolist() for each in shown[:_MOST_PLOTTED]],
        "trials": [
            {"label": label, "size": each.size, "seconds": seconds}
            for each in filter(None, (*found.sizes, found.measured))
            for label, seconds in zip(each.trials, each.seconds, strict=True)
        ],
        "conclusion": predictions.conclusion(found),
        "findings": predictions.findings(found),
        "functions_title": predictions.functions_title(found),
        "rehearsal": predictions.rehearsal_sentence(found),
        "advice": predictions.advice(found),
        "interval": f"{LEVEL:.0%} interval",
    }
