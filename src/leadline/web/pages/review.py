"""Review, its workbook, and the forms that record what people say."""

from collections import Counter
from functools import partial
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response, UploadFile

from leadline.model.browsing import FindingRef, ReviewFilter, SeenFinding
from leadline.model.errors import SettingsError
from leadline.model.findings import Status
from leadline.model.keys import Relationship
from leadline.model.wording import counted
from leadline.web.auth import UsersWorkspace
from leadline.web.inputs import (
    LARGEST_WORKBOOK,
    Count,
    FormFields,
    Paging,
    Posted,
    checked,
    from_json,
)
from leadline.web.rendering import done, download, render, url
from leadline.workspace.curation import Verb
from leadline.workspace.review_workbook import FilledRow

router = APIRouter()
_ROWS_IN_A_FIELD = 100
_WITH_DECISIONS = ("/review", "/dataset", "/column", "/diagram", "/library/domain")


@router.get("/review")
def queue(
    request: Request,
    workspace: UsersWorkspace,
    window: Paging,
    kind: str = "",
    status: Annotated[Status | Literal[""], Query()] = "",
    source: str = "",
    decided: Count = 0,
) -> Response:
    """The questions or, with a `status`, all the findings that have it."""
    review = workspace.review
    only = ReviewFilter(kind=kind or None, status=status or None, source=source or None)
    last = review.decided_in(decided) if decided else []
    page = partial(render, request, "review.html", only=only, decided=last, version=decided)
    if status:
        return page(page=review.items(only, window), counts=review.counts(only))
    questions = review.questions(only.source)
    chosen = (each for each in questions if kind in ("", each.kind))
    return page(page=window.cut(chosen), counts=Counter(each.kind for each in questions))


@router.post("/decide")
def decide(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    """A row's button carries its own subjects, and a button for all ticked rows carries none."""
    for verb in get_args(Verb):
        given = list(filter(None, form.all(verb))) or form.all("ticked") if verb in form else []
        if subjects := [each for text in given for each in from_json(text, list[SeenFinding])]:
            version = workspace.curation().decide(verb, subjects, form.text("instead"))
            back = _back(form, url("/dataset", id=subjects[0].dataset))
            if version and back.partition("?")[0] == "/review":
                back += f"{'&' if '?' in back else '?'}decided={version}"
            return done(request, back)
    raise SettingsError("Tick the findings first.")


@router.post("/review/undo")
def undo(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    workspace.curation().undo_version(checked(form.text("version"), Count))
    return done(request, _back(form, "/review"))


@router.post("/assign")
def assign(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    parent, curation = form.text("parent"), workspace.curation()
    subject = FindingRef(
        kind=form.text("kind"),
        dataset=form.exact("dataset"),
        columns=tuple(filter(None, form.all("column"))),
        name=form.text("name"),
        parent=parent or None,
        parent_columns=tuple(form.words("parent_columns")),
    )
    if bool(parent) != (subject.kind == Relationship.kind):
        raise SettingsError("For a reference, name the dataset. For a key, leave that box empty.")
    with curation.together() as batch:
        curation.decide("accept", [subject], broken="broken" in form)
    rivals = [step.finding.target or "" for step in batch.steps if step.verb == "reject"]
    rejected = f" The reference to {', '.join(rivals)} is rejected." if rivals else ""
    return done(request, _back(form, url("/dataset", id=subject.dataset)), f"Assigned.{rejected}")


@router.get("/review/workbook")
def workbook(request: Request, workspace: UsersWorkspace, source: str = "") -> Response:
    return render(request, "review_workbook.html", source=source, result=None)


@router.get("/review/export")
def export_workbook(
    workspace: UsersWorkspace, all: bool = False, source: str = "", owner: str = ""
) -> Response:
    content = workspace.review.export_workbook(None, all, source or None, owner or None)
    return download(content, "xlsx", "review")


@router.post("/review/preview", max_body_size=LARGEST_WORKBOOK)
def preview(request: Request, workspace: UsersWorkspace, file: UploadFile) -> Response:
    """The page carries the filled rows on, so that the server keeps no upload."""
    rows = workspace.review.read_workbook(file.file.read())
    parts = [rows[n : n + _ROWS_IN_A_FIELD] for n in range(0, len(rows), _ROWS_IN_A_FIELD)]
    result = workspace.review.import_rows(rows, dry_run=True)
    return render(request, "review_workbook.html", source="", result=result, parts=parts)


@router.post("/review/import", max_body_size=LARGEST_WORKBOOK)
def import_rows(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    rows = [row for text in form.all("rows") for row in from_json(text, list[FilledRow])]
    result = workspace.review.import_rows(rows)
    left_out = f" Left out {counted(len(result.problems), 'row')}." if result.problems else ""
    outcome = f"Saved {counted(len(result.changes), 'change')}.{left_out}"
    return done(request, url("/review", decided=result.version), outcome=outcome)


@router.post("/describe")
def describe(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    dataset, column = form.exact("dataset"), form.exact("column") or None
    text, owner = (form.text(name) if name in form else None for name in ("text", "owner"))
    workspace.curation().describe(dataset, column, text, owner, form.shown())
    return done(request, _back(form, url("/dataset", id=dataset)), "Saved.")


def _back(form: FormFields, otherwise: str) -> str:
    back = form.text("back")
    return back if back.partition("?")[0] in _WITH_DECISIONS else otherwise
