"""What `fsbench.run` returns."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from fsbench.analysis import leaderboards
from fsbench.analysis.comparison import Comparison
from fsbench.analysis.focus import Focus, focus_on
from fsbench.analysis.measures import SelectorMeasures
from fsbench.analysis.tracks import Analysis
from fsbench.report import result_tables, verdict
from fsbench.report.display_table import DisplayTable
from fsbench.store.study import AUTO, Study
from fsbench.suite.analysis_options import AnalysisOptions
from fsbench.text import paragraphs, plain

_PLACE = ["dataset", "repeat", "fold", "selector"]
_MOST_TERMINAL_SCORES = 400


class Results:
    """A run's tables, as DataFrames that are computed on first use. `options` overrides the suite's."""

    def __init__(self, study: Study, folder: Path, options: AnalysisOptions | None = None) -> None:
        self.study = study
        self.folder = folder
        self._options = options

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.study, self._options)

    @cached_property
    def measures(self) -> SelectorMeasures:
        return SelectorMeasures(self.analysis)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per cell, as stored: a failed one has no score."""
        metrics = [metric.name for metric in self.study.metrics]
        return self.study.scores[[*_PLACE, "size", "model", "status", *metrics, "n_features"]].rename(
            columns={"model": self.study.model_kind}
        )

    @cached_property
    def selections(self) -> pd.DataFrame:
        """A row per picked feature. `size` is empty for a ranking that serves every size."""
        return self.study.selections[[*_PLACE, "rank", "feature", "size"]]

    @property
    def failures(self) -> pd.DataFrame:
        """A row per failed step, with its cause and traceback."""
        return self.study.failures.rename(columns={"model": self.study.model_kind})

    @property
    def times(self) -> pd.DataFrame:
        """A row per fit of a selector."""
        return self.study.fits

    @cached_property
    def provenance(self) -> dict[str, str]:
        """Where each selector's results come from; empty unless some come from a board."""
        selectors = self.study.selectors
        if not any(info.origin for info in selectors):
            return {}
        return {info.name: info.origin["label"] if info.origin else "this run" for info in selectors}

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row per selector. `score` is the ranking metric; the `auto_` columns are from the other track."""
        table = leaderboards.selector_leaderboard(self.analysis, self.measures, self.analysis.main)
        if self.provenance:
            table["provenance"] = table["selector"].map(self.provenance)
        if len(self.analysis.tracks) < 2:
            return table
        own_size = self.auto.set_index("selector")[["rank", "score", "n_features", "coverage"]]
        table = table.merge(own_size.add_prefix("auto_"), "left", on="selector", suffixes=("_metric", ""))
        only_there = table["role"] == leaderboards.SUBSET_ONLY
        table.loc[only_there, "coverage"] = table["auto_coverage"]
        return table

    @cached_property
    def auto(self) -> pd.DataFrame:
        """The leaderboard of size auto, where the selector or inner cross-validation chooses the size."""
        table = leaderboards.selector_leaderboard(
            self.analysis, self.measures, self.analysis.tracks.get(AUTO)
        )
        return table[table["score"].notna()].reset_index(drop=True)

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row per model. It also goes by the task's own word, as in `results.classifiers`."""
        return leaderboards.model_leaderboard(self.analysis)

    def __getattr__(self, name: str) -> pd.DataFrame:
        # An object that is being unpickled has no study yet.
        is_models = name != "study" and name == f"{self.study.model_kind}s"
        table: pd.DataFrame = super().__getattribute__("models" if is_models else name)
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), f"{self.study.model_kind}s"]

    @cached_property
    def details(self) -> pd.DataFrame:
        """A row per dataset and selector: score, gains, coverage, time, stability and recovery."""
        return leaderboards.dataset_details(self.analysis, self.measures, self.analysis.main)

    @cached_property
    def by_dataset(self) -> pd.DataFrame:
        """Scores, with selectors as rows and datasets as columns. An error is in each dataset's units."""
        metric = self.study.metrics[0]
        values = metric.name if metric.has_units else "score"
        wide = self.details.pivot(index="selector", columns="dataset", values=values)
        selectors = [name for name in self.leaderboard["selector"] if name in wide.index]
        return wide.reindex(index=selectors, columns=[dataset.name for dataset in self.analysis.datasets])

    @cached_property
    def by_size(self) -> pd.DataFrame:
        """A row per dataset, selector and size."""
        return leaderboards.size_details(self.analysis, self.measures)

    @cached_property
    def picks(self) -> pd.DataFrame:
        """The share of folds in which each feature was picked, per dataset, selector and size."""
        return self.measures.picks()

    @property
    def comparison(self) -> Comparison | None:
        """The statistics across datasets: Friedman test, groups, winner. None if nothing was scored."""
        return self.analysis.comparison

    @property
    def pairwise(self) -> pd.DataFrame:
        """A row per tested pair of selectors."""
        return pd.DataFrame() if self.comparison is None else self.comparison.pairwise

    @cached_property
    def within_datasets(self) -> pd.DataFrame:
        """The corrected resampled t-test of each tested pair on each dataset."""
        return leaderboards.within_datasets(self.analysis, self.analysis.main, self.analysis.options.control)

    def predictions(
        self, dataset: str, selector: str, size: int | str, model: str | None = None, **named: str
    ) -> pd.DataFrame:
        """The out-of-fold predictions of one selector, size and model: a row per test row and repeat.

        The model's keyword may be the task's own word, as in `classifier="knn"`.
        """
        from fsbench.store.predictions import read_predictions

        model = named.pop(self.study.model_kind, model)
        if model is None or named:
            raise TypeError(f"predictions() takes a dataset, selector, size and {self.study.model_kind}.")
        return read_predictions(self.folder, dataset, selector, size, model)

    def focus(self, selector: str) -> Focus:
        """One selector against each rival; see its `rivals` and `checks`."""
        return focus_on(self.analysis, selector)

    @cached_property
    def verdict(self) -> list[str]:
        """Plain sentences; the first is the headline."""
        return verdict.study_verdict(self.analysis, self.leaderboard)

    @cached_property
    def caveats(self) -> list[str]:
        return verdict.caveats(self.analysis)

    def leaderboards(self, brief: bool = False) -> list[DisplayTable]:
        """The printed tables that have rows."""
        analysis = self.analysis
        if analysis.main is None:
            return []
        found = []
        for name, track in analysis.tracks.items():
            rows = self.leaderboard if track is analysis.main else self.auto
            found.append(result_tables.selectors(analysis, rows, name, self.provenance, brief))
        found.append(result_tables.truth(self.leaderboard))
        found.append(result_tables.models(analysis, self.models))
        found.append(result_tables.by_dataset(self.by_dataset, self.leaderboard, self.study.metrics[0]))
        return [table for table in found if table.rows]

    def statistics(self) -> list[DisplayTable]:
        """The printed tables that go beyond the leaderboards."""
        if (comparison := self.comparison) is None:
            return []
        beside = result_tables.beside_accuracy(self.analysis, self.leaderboard)
        return [table for table in (result_tables.pairwise(comparison), beside) if table.rows]

    def summary(self) -> str:
        """The leaderboards and the verdict, for a terminal."""
        drawn = []
        for table in self.leaderboards(brief=True):
            if table.name == "by_dataset" and len(table.rows) * len(table.columns) > _MOST_TERMINAL_SCORES:
                drawn.append(f"{plain(table.title)}: too large for a terminal; see leaderboard.md.")
            else:
                drawn.append(table.terminal())
        return "\n\n".join([*drawn, paragraphs([*self.verdict, *self.caveats])])

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from fsbench.report.html import notebook_view

        return notebook_view([*self.verdict, *self.caveats], self.leaderboards())
