"""A scan of TPC-H on two Spark executors at two sizes: the driver's memory, and what Spark costs.

Linux only. The executors run on this machine, so the figures for a larger cluster are a projection.
"""

import json
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks import tpch
from benchmarks.harness import LEADLINE, ROOT, arguments, measure, python
from tests.support.spark import MASTER, spark_environment

EXECUTOR_CORES = 2
SETTINGS = {"engines": {"spark": {"url": MASTER, "config": {"spark.driver.memory": "512m"}}}}


@dataclass(frozen=True)
class Run:
    scale: float
    duckdb_seconds: float
    spark_seconds: float
    python_megabytes: float
    java_megabytes: float


def scan_as_driver(data: str) -> None:
    """Runs in a process of its own, and leaves its peaks in a file."""
    from pyspark import SparkContext

    from leadline.workspace import Workspace

    with Workspace() as workspace:
        assert not workspace.scan(data, engine="spark").failures
    peaks = [_peak_megabytes(pid) for pid in (os.getpid(), SparkContext._gateway.proc.pid)]
    Path("peaks.json").write_text(json.dumps(peaks))


def _peak_megabytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def run(scale: float) -> Run:
    data = tpch.files(scale)
    duckdb = measure((*LEADLINE, "scan", data))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "leadline.yaml").write_text(json.dumps(SETTINGS))
        code = "import sys, benchmarks.spark as b; b.scan_as_driver(sys.argv[1])"
        spark = measure(python(code, data), folder)
        peaks = json.loads((folder / "peaks.json").read_text())
    return Run(scale, duckdb.seconds, spark.seconds, *peaks)


def report(small: Run, large: Run) -> None:
    print(f"\n{'scale':>8}{'DuckDB s':>12}{'Spark s':>12}{'driver: Python MB':>20}{'Java MB':>12}")
    for each in (small, large):
        print("{:8g}{:12.1f}{:12.1f}{:20.0f}{:12.0f}".format(*vars(each).values()))
    step = large.scale - small.scale
    duckdb = (large.duckdb_seconds - small.duckdb_seconds) / step
    spark = (large.spark_seconds - small.spark_seconds) / step
    fixed = small.spark_seconds - small.duckdb_seconds - (spark - duckdb) * small.scale
    print(f"\nSpark costs {fixed:.0f} s to start, and {spark / duckdb:.1f} times as much a row.")
    for cores in (16, 32, 64, 128):
        saved = duckdb - spark * EXECUTOR_CORES / cores
        verdict = f"from scale {fixed / saved:.0f}" if saved > 0 else "never"
        print(f"Projected to beat DuckDB on this machine, with {cores} executor cores: {verdict}")


if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= spark_environment(Path(home))
        paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
        report(run(given.scale / 10), run(given.scale))
