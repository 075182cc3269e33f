"""Takes the units out of errors such as rmse, so that they can be averaged over datasets."""

from dataclasses import replace

import numpy as np

from fsbench.analysis.cells import positions
from fsbench.store.study import Study

RELATIVE = "relative_"


def without_units(study: Study) -> Study:
    """With several datasets, each such metric becomes `relative_NAME`: its ratio to the chance value."""
    renamed = {metric.name: RELATIVE + metric.name for metric in study.metrics if metric.has_units}
    if not renamed or len(study.datasets) == 1:
        return study
    dataset_of = positions(study.scores["dataset"], [dataset.name for dataset in study.datasets])
    scores, datasets = study.scores, list(study.datasets)
    for name, new in renamed.items():
        scales = np.array([abs(dataset.chance[name]) for dataset in datasets])
        scores = scores.assign(**{new: scores[name] / scales[dataset_of]})
        datasets = [
            replace(
                dataset,
                chance={**dataset.chance, new: dataset.chance[name] / scale},
                floor={**dataset.floor, new: dataset.floor.get(name, np.nan) / scale},
            )
            for dataset, scale in zip(datasets, scales, strict=True)
        ]
    metrics = [replace(one, name=renamed.get(one.name, one.name), has_units=False) for one in study.metrics]
    return replace(study, scores=scores, datasets=tuple(datasets), metrics=tuple(metrics))
