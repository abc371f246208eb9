"""Checks as a terminal shows them, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from leadline.cli.places import place
from leadline.cli.terminal import heading, say, table
from leadline.model.checks import CheckResult, CheckRun, Figures, Learnt, Measurement
from leadline.model.wording import counted

_COLUMN_FIELDS = {
    "inclusion": ("subset_columns", "superset_columns"),
    "key": ("columns",),
    "dependency": ("determinant", "dependent"),
}


def show(run: CheckRun, unmasked: bool) -> None:
    result = run.result
    if not run.measurements:
        why = result.problem or "No pair of columns passes the thresholds; `none` reports all."
        heading(f"{result.name or _subject(result)}: {result.verdict}")
        say(f"  {why}")
    for found in run.measurements:
        subject = "" if result.is_listed else _subject(result, found.figures)
        title = (result.name, subject, result.verdict)
        heading(": ".join(filter(None, title)))
        say(f"  {found.figures.in_words(result.check)}")
        if found.violations:
            say(f"  {found.caption(result.check)}:")
            counts = found.counts_rows(result.check)
            rows = [[*map(_value, v.values), *[v.rows] * counts] for v in found.violations]
            table([*found.columns, *["Rows"] * counts], rows)
        if found.sensitive and not unmasked:
            say("  Sensitive values are masked. --show-sensitive shows them.", "dim")
    for sentence in result.evidence:
        say(f"  {sentence}", "yellow")


def show_all(runs: Sequence[CheckRun], unmasked: bool) -> None:
    """Of the listed checks, which may be hundreds, only those that fail."""
    for run in runs:
        if not (run.result.is_listed and run.result.holds):
            show(run, unmasked)
    _tally([run.result for run in runs])


def summary(results: Sequence[CheckResult]) -> None:
    told = (result for result in results if not (result.is_listed and result.holds))
    if rows := [(place(r.dataset), r.claim, r.verdict, r.summary) for r in told]:
        heading("Checks")
        table(("Dataset", "Check", "Result", ""), rows)
    _tally(results)


def learnt(found: Sequence[Learnt], config: object, is_saved: bool) -> None:
    for each in found:
        if each.problem:
            say(f"Nothing was learnt for {each.dataset}: {each.problem}", "yellow", stderr=True)
    taught = [each for each in found if each.lines]
    if not taught:
        say("No new checks. A dataset that has a list gets more only if you name it.")
        return
    checks = counted(sum(each.checks for each in taught), "check")
    what = f"{checks} on {counted(len(taught), 'dataset')}"
    if is_saved:
        say(f"Wrote {what} into {config}. Read and edit them there.")
        say("`leadline check` runs them now, and every scan runs them too.")
        return
    from leadline.workspace.checks import as_settings

    print(as_settings(taught), end="")
    say(f"Learnt {what}, and wrote nothing.", stderr=True)


def _tally(results: Sequence[CheckResult]) -> None:
    if any(result.is_listed for result in results):
        holding = sum(result.holds for result in results)
        say(f"Checks that hold: {holding:,} of {len(results):,}.")


def request_json(run: CheckRun) -> Any:
    """A list of the pairs that pass for an inclusion, and one object for the other kinds."""
    found = _measurements_json(run)
    is_inclusion = run.result.check == "inclusion"
    return [pair for pair in found if pair["holds"]] if is_inclusion else found[0]


def named_json(run: CheckRun) -> dict[str, Any]:
    result = run.result
    return {
        "name": result.name,
        "kind": result.check,
        "gate": result.gate,
        "holds": result.holds,
        "problem": result.problem,
        "notes": result.evidence,
        "results": _measurements_json(run),
    }


def _measurements_json(run: CheckRun) -> list[dict[str, Any]]:
    def one(found: Measurement) -> dict[str, Any]:
        figures = asdict(found.figures)
        sides = figures.pop("columns"), figures.pop("other_columns")
        return {
            **dict(
                zip(
                    _COLUMN_FIELDS.get(run.result.check, ("columns", "other_columns")),
                    sides,
                    strict=False,
                )
            ),
            **{name: figure for name, figure in figures.items() if figure is not None},
            "violations": found.violations,
            **({"row_columns": found.row_columns} if found.row_columns else {}),
            "sensitive_columns": found.sensitive,
        }

    return [one(found) for found in run.measurements]


def _subject(result: CheckResult, figures: Figures | None = None) -> str:
    if figures is None:
        return " in ".join(filter(None, (result.dataset, result.other_dataset)))
    ours, theirs = (f"({', '.join(names)})" for names in (figures.columns, figures.other_columns))
    claim = {
        "inclusion": f"in {result.other_dataset} {theirs}",
        "key": "as a key",
        "dependency": f"decides {theirs}",
    }
    return f"{result.dataset} {ours} {claim.get(result.check, '')}".rstrip()


def _value(value: object) -> str:
    """Quotes text whose ends would not show, for spaces are a common cause of a violation."""
    text = "null" if value is None else str(value)
    return text if text and text == text.strip() else repr(text)
