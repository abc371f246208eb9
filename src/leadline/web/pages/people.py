"""One person's request, from the search to the receipt. Values travel only in posted forms."""

from typing import Any

from fastapi import APIRouter, Request, Response

from leadline.model.errors import LeadlineError
from leadline.model.people import PersonRequest
from leadline.web.auth import UsersWorkspace
from leadline.web.failures import status_of
from leadline.web.inputs import FormFields, Posted
from leadline.web.rendering import done, download, render
from leadline.workspace import Workspace

router = APIRouter(prefix="/person")


@router.get("")
def start(request: Request, workspace: UsersWorkspace) -> Response:
    return _page(request, workspace, PersonRequest())


@router.post("")
def find(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    """The button that was pressed asks for a file, for a lake's plan, or only for the search."""
    people, asked = workspace.people, _asked(form)
    try:
        if format := form.text("format"):
            return download(people.export(asked, format), format, "person")
        if lake := form.exact("lake"):
            plan = people.plan(asked, lake)
            return _page(request, workspace, asked, found=plan.found, plan=plan, lake=lake)
        return _page(request, workspace, asked, found=people.find(asked))
    except LeadlineError as error:
        return _page(request, workspace, asked, status_of(error), problem=str(error))


@router.post("/erase")
def erase(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    result = workspace.people.erase(_asked(form), form.exact("lake"))
    return _page(request, workspace, PersonRequest(), result=result)


@router.post("/lift")
def lift(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    workspace.people.lift(form.exact("lake"), form.exact("id"))
    return done(request, "/person", "Lifted. A full load brings the person back.")


def _asked(form: FormFields) -> PersonRequest:
    return PersonRequest(
        values=tuple(form.lines("values")),
        dataset=form.text("dataset") or None,
        key=tuple(form.lines("key")),
        pick=tuple(form.all("pick")),
    )


def _page(
    request: Request, workspace: Workspace, asked: PersonRequest, status: int = 200, **shown: Any
) -> Response:
    people = workspace.people
    receipts = {lake: people.receipts(lake) for lake in people.lakes()}
    context = dict.fromkeys(("found", "plan", "result", "problem")) | shown
    return render(request, "person.html", status, asked=asked, receipts=receipts, **context)
