"""Takes the units out of errors such as rmse, so that they can be averaged over datasets."""

from dataclasses import replace

import numpy as np

from fsbench.analysis.cells import positions
from fsbench.store.study import MetricInfo, Study

RELATIVE = "relative_"


def without_units(study: Study) -> Study:
    """Each such metric becomes `relative_NAME`, its ratio to chance, unless it can be shown as it is."""
    renamed = {
        one.name: RELATIVE + one.name for one in study.metrics if one.has_units and not _can_stay(one, study)
    }
    if not renamed:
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
    metrics = [
        replace(one, name=renamed[one.name], has_units=False) if one.name in renamed else one
        for one in study.metrics
    ]
    return replace(study, scores=scores, datasets=tuple(datasets), metrics=tuple(metrics))


def _can_stay(metric: MetricInfo, study: Study) -> bool:
    """Tables, charts and the test for ties are made for numbers that read well with three decimals."""
    return len(study.datasets) == 1 and 0.1 <= abs(study.datasets[0].chance[metric.name]) < 1e7
