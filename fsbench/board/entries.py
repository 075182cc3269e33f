"""A board in memory: its terms and its entries."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from fsbench.board.cards import BoardCard, DatasetFile, EntryCard, Mark, Terms
from fsbench.errors import InputError
from fsbench.store.records import Selection
from fsbench.store.study import REFERENCES, FoldKey

FOLD = ["dataset", "repeat", "fold"]
CELL = [*FOLD, "size", "model"]
VERSION = "model_version"


@dataclass(frozen=True)
class Entry:
    """One selector's results."""

    card: EntryCard
    fits: Mapping[FoldKey, list[Selection]]
    """The store's ids in these records mean nothing."""
    scores: pd.DataFrame
    """CELL, VERSION, status, n_features and a column per metric. A rescored model has more versions."""
    digest: str = ""
    """The hash of its files."""
    mark: Mark | None = None

    @cached_property
    def versions(self) -> set[tuple[str, str]]:
        """The models, and their versions, that it has scores by."""
        return set(self.scores[["model", VERSION]].drop_duplicates().itertuples(index=False, name=None))

    @cached_property
    def datasets(self) -> frozenset[str]:
        return frozenset(dataset for dataset, _, _ in self.fits)

    def on(self, datasets: Collection[str]) -> "Entry":
        fits = {fold: in_fold for fold, in_fold in self.fits.items() if fold[0] in datasets}
        return replace(self, fits=fits, scores=self.scores[self.scores["dataset"].isin(datasets)])

    def scored_by(self, versions: Mapping[str, str]) -> pd.DataFrame:
        return self.scores[self.scores[VERSION] == self.scores["model"].map(versions)]

    @property
    def label(self) -> str:
        return f"reproduced ({self.mark.share_rerun:.0%} rerun)" if self.mark else "self-reported"


@dataclass(frozen=True)
class Board:
    card: BoardCard
    dataset_files: Mapping[str, DatasetFile]
    entries: Mapping[str, Entry]
    terms_hashes: Mapping[str, str] = field(default_factory=dict)
    """By dataset."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each entry that did not open, by its folder's name."""

    @property
    def terms(self) -> Terms:
        return self.card.terms

    @property
    def full_entries(self) -> dict[str, Entry]:
        """Those that cover every dataset. No other stands in a leaderboard."""
        everything = self.dataset_files.keys()
        return {name: entry for name, entry in self.entries.items() if everything <= entry.datasets}

    @property
    def partial_entries(self) -> dict[str, str]:
        """For each of the others, a sentence that says so."""
        full, whole = self.full_entries, f"the board's {len(self.dataset_files)} datasets"
        return {
            name: f"{name} covers only {len(entry.datasets)} of {whole}, so it is not ranked."
            for name, entry in self.entries.items()
            if name not in full
        }

    def refuse_damaged(self) -> None:
        missing = [
            f"the entry of {name} {'lacks a dataset' if name in self.entries else 'is missing'}"
            for name in REFERENCES
            if name not in self.full_entries
        ]
        if faults := list(self.faults.values()) or missing:
            listed = "".join(f"\n  {fault}" for fault in faults)
            raise InputError(f"the board is damaged; fetch it again, or publish these entries anew.{listed}")

    def common_versions(self) -> dict[str, str]:
        """For each model, the version that the references and most other entries have scores by."""
        counts = Counter(pair for entry in self.full_entries.values() for pair in entry.versions)
        shared = set.intersection(*(self.entries[name].versions for name in REFERENCES))
        return dict(sorted(shared, key=lambda pair: (counts[pair], len(pair[1]), pair)))

    def comparable(self) -> list[Entry]:
        """The full entries that were all scored by the same models."""
        wanted = set(self.common_versions().items())
        return [entry for entry in self.full_entries.values() if wanted <= entry.versions]
