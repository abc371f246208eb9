"""A default scan of TPC-H at a tenth of the size, beside fg-data-profiling's minimal profile."""

import os

from benchmarks import tpch
from benchmarks.harness import LEADLINE, arguments, compare, peer_python, python

_PROFILE = """
import decimal, pathlib, sys
import pandas
from data_profiling import ProfileReport

for file in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    frame = pandas.read_parquet(file)
    for name in frame:
        if isinstance(frame[name].iloc[0], decimal.Decimal):
            frame[name] = frame[name].astype(float)
    report = ProfileReport(frame, minimal=True, progress_bar=False)
    report.to_html() if sys.argv[2] == "report" else report.get_description()
"""

if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    os.environ["YDATA_PROFILING_NO_ANALYTICS"] = "true"
    folder = tpch.files(given.scale / 10)
    peer = peer_python("profiling", "fg-data-profiling", "pyarrow")
    contenders = {
        "leadline scan": (*LEADLINE, "scan", folder),
        "fg-data-profiling, minimal report": python(_PROFILE, folder, "report", interpreter=peer),
        "the same, its figures alone": python(_PROFILE, folder, "figures", interpreter=peer),
    }
    compare(contenders, given.repeats)
