"""Everything that reads a catalog, on a large one against a small one.

The catalogs are scans of generated applications of 30 and 300 tables, with learnt checks. A ratio
above that of their columns means that a feature grows faster than its input. Each figure is the
CPU time of the quicker of two calls, so Python's start and its imports are left out.
"""

import gc
import io
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from urllib.parse import quote

import openpyxl
import typer.main
from starlette.testclient import TestClient

from benchmarks.harness import LEADLINE, arguments, cached, measure
from benchmarks.shapes import write_application
from leadline.__main__ import tune
from leadline.cli.main import app
from leadline.mcp.server import Tools
from leadline.model.export_formats import FORMATS
from leadline.web.app import create_app
from leadline.workspace import Workspace
from leadline.workspace.assistant import Assistant
from leadline.workspace.authenticator import Authenticator

Features = dict[str, Callable[[], object]]

# In these, A is the most connected dataset, B lies far from it, and COLUMN is one of A's.
COMMANDS = (
    *("show", "show A", "show A COLUMN", "search id", "search custmer", "brief", "problems"),
    *("brief -o FILE.html", "join A B", "review list", "review export -o FILE.xlsx"),
    *("review export --all -o FILE.xlsx", "review import --dry-run FILLED", "diff 0", "check"),
    *("glossary list", "settings check", *(f"export --format {name}" for name in FORMATS)),
)
PAGES = (
    *("/", "/brief", "/browse", "/search?q=id", "/dataset?id=A", "/column?dataset=A&name=COLUMN"),
    *("/personal", "/diagram", "/diagram?whole=true", "/join?dataset=A&dataset=B", "/review"),
    *("/review?status=inferred", "/library", "/library/terms", "/checks", "/scans", "/rules"),
    *("/versions", "/diff?old=0&new=1", "/lake", "/exports", "/account"),
)
API = (
    *("overview", "brief", "problems", "problems?dataset=A", "datasets", "dataset?id=A"),
    *("search?q=id", "relationships", "areas", "neighbourhood?dataset=A", "personal", "findings"),
    *("join?dataset=A&dataset=B", "questions", "domains", "checks", "checks/junit"),
)
_NAME = re.compile(r"\b(A|B|COLUMN|FILLED|FILE)\b")


def scan_application(tables: int, folder: Path) -> None:
    source = cached(f"application-{tables}", partial(write_application, tables))
    measure((*LEADLINE, "scan", source), folder)
    measure((*LEADLINE, "check", "--learn"), folder)


def write_answers(workspace: Workspace, path: Path) -> None:
    """A review workbook that accepts every finding, and gives every dataset an owner."""
    book = openpyxl.load_workbook(io.BytesIO(workspace.review.export_workbook(all=True)))
    for row in book["Review"].iter_rows(min_row=2):
        row[4].value = "accept"
    for row in book["Descriptions"].iter_rows(min_row=2):
        row[3].value = None if row[1].value else "Finance"
    book.save(path)


def names_in(workspace: Workspace, scratch: Path) -> dict[str, str]:
    graph = workspace.relationships().graph
    first = graph.busiest_first(graph.datasets)[0]
    return {
        "A": first,
        "B": graph.nearest(first, 3)[-1],
        "COLUMN": workspace.dataset(first).dataset.column_names[0],
        "FILE": str(scratch / "out"),
        "FILLED": str(scratch / "filled.xlsx"),
    }


def commands(names: dict[str, str]) -> Features:
    program = typer.main.get_command(app)

    def run(command: str) -> None:
        words = [_NAME.sub(lambda name: names[name[0]], word) for word in command.split()]
        screen = io.TextIOWrapper(io.BytesIO(), "utf-8")
        with redirect_stdout(screen), redirect_stderr(screen):
            program.main(words, standalone_mode=False)

    return {f"leadline {command}": partial(run, command) for command in COMMANDS}


def requests(workspace: Workspace, names: dict[str, str]) -> Features:
    client = TestClient(create_app(Authenticator(workspace)), "http://localhost")
    client.get(f"/signin?link={workspace.accounts.make_link()}")

    def get(url: str) -> None:
        client.get(_NAME.sub(lambda name: quote(names[name[0]]), url)).raise_for_status()

    return {url: partial(get, url) for url in (*PAGES, *(f"/api/{path}" for path in API))}


def tools(workspace: Workspace, names: dict[str, str]) -> Features:
    own, first = Tools(Assistant(workspace)), names["A"]
    return {
        "MCP brief": own.brief,
        "MCP search": partial(own.search, "id"),
        "MCP describe": partial(own.describe, first),
        "MCP join": partial(own.join, [first, names["B"]]),
        "MCP problems": partial(own.problems, first),
    }


@contextmanager
def features_of(folder: Path, wanted: str) -> Iterator[tuple[int, Features]]:
    """With the number of the catalog's columns."""
    with chdir(folder), tempfile.TemporaryDirectory() as scratch, Workspace() as workspace:
        names = names_in(workspace, Path(scratch))
        found = commands(names) | requests(workspace, names) | tools(workspace, names)
        found = {name: feature for name, feature in found.items() if re.search(wanted, name)}
        if any("FILLED" in name for name in found):
            write_answers(workspace, Path(names["FILLED"]))
        if not workspace.settings.document.get("checks"):
            found.pop("leadline check", None)
        yield sum(source.columns for source in workspace.browse.sources()), found


def cpu_seconds(feature: Callable[[], object]) -> float:
    def once() -> float:
        gc.collect()  # Or one feature would pay for the garbage of those before it.
        started = time.process_time()
        feature()
        return time.process_time() - started

    return min(once(), once())


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="two that hold a catalog, instead")
    parser.add_argument("--only", default="", help="a pattern of the features to time")
    asked = parser.parse_args()
    sizes = (round(tables * asked.scale) for tables in (30, 300))
    first, second = asked.folders or (
        cached(f"reading-{tables}", partial(scan_application, tables)) for tables in sizes
    )
    tune()
    gc.freeze()
    with features_of(first, asked.only) as (few, features):
        small = {name: cpu_seconds(f) for name, f in features.items()}
    with features_of(second, asked.only) as (many, features):
        print(f"{'':48}{'ratio':>7}{'small':>9}{'large':>9}")
        print(f"{'columns':48}{many / few:7.1f}{few:9,}{many:9,}")
        for name in filter(small.get, features):
            large = cpu_seconds(features[name])
            figures = f"{large / small[name]:7.1f}{small[name] * 1000:9.0f}{large * 1000:9.0f}"
            print(f"{name:48}{figures} ms", flush=True)


if __name__ == "__main__":
    main()
