"""Times loading each format against its usual bare reader, and measures fsbench's peak memory.

fsbench's time covers everything up to a checked dataset: layout, types, ids, duplicates and label copies.
Each load runs in a fresh process, after the imports; times are CPU seconds, with all threads counted.
"""

import gc
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from tabulate import tabulate

from fsbench.data.load import load_dataset
from fsbench.data.spec import DatasetSpec
from fsbench.tasks.classification.task import Classification

WIDE, TALL = (200, 50_000), (500_000, 50)


def frame(shape: tuple[int, int], digits: int | None = None) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape) if digits != 0 else rng.poisson(20, shape)
    table = pd.DataFrame(X if digits is None else X.round(digits)).add_prefix("f")
    return pd.concat([table, pd.Series(rng.choice(["case", "control"], shape[0]), name="class")], axis=1)


def write_csv(path: Path, shape: tuple[int, int], digits: int | None) -> None:
    options = pyarrow.csv.WriteOptions(batch_size=10_000, quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame(shape, digits)), path, options)


def write_arff(path: Path) -> None:
    table = frame((20_000, 100), 4)
    attributes = "".join(f"@attribute {name} numeric\n" for name in table.columns[:-1])
    rows = table.to_csv(header=False, index=False)
    path.write_text(f"@relation r\n{attributes}@attribute class {{case,control}}\n@data\n{rows}")


def write_libsvm(path: Path) -> None:
    X = scipy.sparse.random_array((20_000, 50_000), density=0.002, format="csr", rng=np.random.default_rng(0))
    dump_svmlight_file(X, np.arange(20_000) % 2, str(path))


def write_matlab(path: Path) -> None:
    scipy.io.savemat(
        path, {"X": frame(WIDE).iloc[:, :-1].to_numpy(), "Y": np.arange(200) % 2}, do_compression=True
    )


PEERS: dict[str, tuple[str, Callable[[Path], Any]]] = {
    ".csv": ("pandas.read_csv", pd.read_csv),
    ".arff": ("liac-arff", lambda path: arff.loads(path.read_text())),
    ".svm": ("load_svmlight_file", load_svmlight_file),
    ".mat": ("scipy.io.loadmat", scipy.io.loadmat),
    ".parquet": ("pandas.read_parquet", pd.read_parquet),
    ".xlsx": ("pandas.read_excel", lambda path: pd.read_excel(path, engine="calamine")),
}
CASES: list[tuple[str, str, Callable[[Path], Any]]] = [
    ("CSV, 17 digits", ".csv", lambda path: write_csv(path, WIDE, None)),
    ("CSV, 4 decimals", ".csv", lambda path: write_csv(path, WIDE, 4)),
    ("CSV, 17 digits", ".csv", lambda path: write_csv(path, TALL, None)),
    ("CSV, 4 decimals", ".csv", lambda path: write_csv(path, TALL, 4)),
    ("CSV, counts", ".csv", lambda path: write_csv(path, TALL, 0)),
    ("ARFF", ".arff", write_arff),
    ("libsvm, 0.2% filled", ".svm", write_libsvm),
    ("MATLAB v5", ".mat", write_matlab),
    ("Parquet", ".parquet", lambda path: frame((100_000, 100)).to_parquet(path)),
    ("xlsx", ".xlsx", lambda path: frame((2000, 100), 4).to_excel(path, index=False)),
]


def peak_bytes() -> int:
    # On Linux, ru_maxrss starts at the parent's size; the kernel's own mark does not.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(reader: str, path: Path) -> dict[str, Any]:
    gc.collect()  # else the imports may leave a full collection due, which takes as long as a small load
    at_start, start = psutil.Process().memory_info().rss, time.process_time()
    if reader == "peer":
        PEERS[path.suffix][1](path)
        return {"seconds": time.process_time() - start}
    spec = DatasetSpec(path=path, target=None if path.suffix in (".svm", ".mat") else "class")
    X = load_dataset(spec, Path(), 0, Classification).X
    size = X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes
    return {
        "seconds": time.process_time() - start,
        "shape": X.shape,
        "size": size,
        "peak": peak_bytes() - at_start,
    }


def in_fresh_process(reader: str, path: Path) -> Any:
    return json.loads(subprocess.check_output([sys.executable, __file__, reader, str(path)]))


def main(only: str = "") -> None:
    rows = []
    for name, suffix, write in (case for case in CASES if only in case[0]):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"table{suffix}"
            write(path)
            ours, peer = in_fresh_process("fsbench", path), in_fresh_process("peer", path)
        rows.append(
            {
                "file": name,
                "shape": "{:,} x {:,}".format(*ours["shape"]),
                "against": PEERS[suffix][0],
                "its time": f"{peer['seconds']:.2f} s",
                "fsbench": f"{ours['seconds']:.2f} s",
                "time / its time": f"{ours['seconds'] / peer['seconds']:.2f}",
                "array": f"{ours['size'] / 1e6:.0f} MB",
                "peak above start-up / array": f"{ours['peak'] / ours['size']:.1f}",
            }
        )
    print(tabulate(rows, "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        main(*sys.argv[1:])
