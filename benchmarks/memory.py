"""A default scan of TPC-H at ten times the size, under a cap of 4 GB, beside the usual size."""

from benchmarks import tpch
from benchmarks.harness import LEADLINE, arguments, compare

IN_4_GB = ("sh", "-c", f'ulimit -v {4 * 10**9 // 1024} && exec "$@"', "sh")
"""Stricter than a container's limit, for it also counts addresses that are only reserved."""

if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    usual, large = given.scale, 10 * given.scale
    contenders = {
        f"scale {usual:g}": (*LEADLINE, "scan", tpch.files(usual)),
        f"scale {large:g}, in 4 GB": (*IN_4_GB, *LEADLINE, "scan", tpch.files(large)),
    }
    compare(contenders, given.repeats)
