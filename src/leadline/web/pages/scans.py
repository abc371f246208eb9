"""Starting, watching and cancelling scans, and the versions that they make."""

from functools import partial

from fastapi import APIRouter, Request, Response

from leadline.model.runs import ScanRequest
from leadline.model.versions import compared
from leadline.web.auth import UsersWorkspace
from leadline.web.inputs import Count, Paging, Posted, checked
from leadline.web.rendering import done, render, url

router = APIRouter()


@router.get("/scans")
def runs(request: Request, workspace: UsersWorkspace, window: Paging) -> Response:
    return render(request, "scans.html", page=window.fetch(workspace.history.runs))


@router.post("/scans")
def start(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    asked = ScanRequest(
        sources=tuple(form.all("sources")),
        plugins=tuple(form.all("plugins")) or None,
        only=tuple(form.lines("only")),
        full="full" in form,
        crawl_only="crawl_only" in form,
    )
    return done(request, url("/scan", number=workspace.start_scan(asked)))


@router.get("/scan")
def monitor(request: Request, workspace: UsersWorkspace, number: Count) -> Response:
    return render(request, "scan.html", run=workspace.history.run(number))


@router.post("/scan/cancel")
def cancel(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    number: int = checked(form.text("number"), Count)
    workspace.history.cancel(number)
    return done(request, url("/scan", number=number), "Cancelling. What is finished stays saved.")


@router.get("/versions")
def versions(request: Request, workspace: UsersWorkspace, window: Paging) -> Response:
    found = workspace.history.versions()
    page, latest = window.cut(reversed(found)), found[-1].number if found else 0
    return render(
        request, "versions.html", page=page, failing=workspace.gates.failing(), latest=latest
    )


@router.post("/diff/accept")
def accept(request: Request, workspace: UsersWorkspace) -> Response:
    return done(request, "/versions", f"Accepted version {workspace.gates.accept()}.")


@router.get("/diff")
def diff(
    request: Request, workspace: UsersWorkspace, window: Paging, old: Count, new: Count
) -> Response:
    page = window.fetch(partial(workspace.history.diff, old, new))
    return render(request, "diff.html", page=page, old=old, new=new, compared=compared())
