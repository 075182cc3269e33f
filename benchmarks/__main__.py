"""Runs every benchmark, or those named: `python benchmarks [NAME ...]`. Keep the machine otherwise idle."""

import subprocess
import sys
from pathlib import Path

from fsbench.machine import environment

NAMES = (
    "harness",
    "watching",
    "selector_peers",
    "founding_peers",
    "wrapper_peers",
    "forest_peers",
    "breadth",
    "regression_corpus",
    "commands",
    "loading",
    "many_cells",
    "kills",
    "report_build",
    "false_winners",
    "guards",
    "select_real",
    "select_honesty",
    "select_in_time",
)

machine = environment({})
print(
    f"{machine['processor']}, {machine['cores']} cores, {machine['memory_gb']} GB, Python {machine['python']}"
)
failed = False
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    failed |= subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode != 0
sys.exit(failed)
