"""Runs every selector on every named regression table, whole, and says what failed and what took longest.

python benchmarks/regression_corpus.py [JOBS]
"""

import sys
from tempfile import TemporaryDirectory

import fsbench
from fsbench.registry import Registry

suite = {
    "task": "regression",
    "datasets": [{"domain": "all"}, "diabetes"],
    "selectors": Registry().names("selector"),
    "sizes": [2, 10],
    "cv": {"holdout": 0.25},
}
with TemporaryDirectory() as folder:
    results = fsbench.run(suite, folder, jobs=int(sys.argv[1]) if sys.argv[1:] else None, report=False)
print(results.leaderboard[["selector", "score", "auto_score", "coverage", "quantile_classes"]].to_string())
print(results.times.nlargest(10, "seconds")[["dataset", "selector", "seconds"]].to_string())
print(
    f"{len(results.study.datasets)} tables, {len(results.scores):,} cells, {len(results.failures)} failures"
)
print(results.failures[["dataset", "selector", "cause"]].to_string())
sys.exit(not results.failures.empty)
