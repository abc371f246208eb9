"""The checks of the settings, and the inclusion check as a form whose URL holds the question."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response
from starlette.datastructures import QueryParams

from leadline import InclusionRequest
from leadline.model.errors import LeadlineError, NotFoundError
from leadline.model.wording import counted, some
from leadline.web.auth import UsersWorkspace, is_from_elsewhere
from leadline.web.failures import status_of
from leadline.web.inputs import Paging, Posted
from leadline.web.rendering import done, render
from leadline.workspace import Workspace

router = APIRouter()
_SIDES = ("subset", "superset")


@router.get("/checks")
def results(request: Request, workspace: UsersWorkspace, window: Paging) -> Response:
    found = sorted(workspace.checks.results(), key=lambda each: (each.holds, not each.has_run))
    counts = {
        "total": len(found),
        "holding": sum(each.holds for each in found),
        "unrun": sum(not each.has_run for each in found),
    }
    return render(request, "checks.html", page=window.cut(found), **counts)


@router.post("/checks/run")
def run_now(request: Request, workspace: UsersWorkspace, form: Posted) -> Response:
    runs = workspace.run_checks(*form.all("name"))
    failed = [run for run in runs if not run.result.holds]
    return render(request, "check_runs.html", failed=failed, total=len(runs))


@router.post("/checks/learn")
def learn(request: Request, workspace: UsersWorkspace) -> Response:
    learnt = workspace.checks.learn()
    notice = f"Wrote {counted(sum(each.checks for each in learnt), 'check')} into the settings."
    unread = [each.dataset for each in learnt if each.problem]
    return done(request, "/checks", notice + f" Could not read {some(unread, 3)}." * bool(unread))


@router.get("/inclusion")
def inclusion(request: Request, workspace: UsersWorkspace) -> Response:
    """A link from another site fills the form in, and runs nothing."""
    asked, question, run, problem, status = request.query_params, None, None, "", 200
    if "run" in asked and not is_from_elsewhere(request):
        try:
            question = _question(asked)
            run = workspace.check(question, "show_sensitive" in asked)
        except LeadlineError as error:
            problem, status = str(error), status_of(error)
    columns = {side: _columns(workspace, asked.get(side, "")) for side in _SIDES}
    return render(
        request,
        "inclusion.html",
        status,
        asked=asked,
        columns=columns,
        question=question,
        run=run,
        problem=problem,
    )


def _question(asked: QueryParams) -> InclusionRequest:
    compare = {
        "method": asked.get("compare") or "default",
        "locale": asked.get("locale") or None,
        "ignore": asked.getlist("ignore"),
    }
    return InclusionRequest.build(
        compare=compare,
        **{side: asked.get(side, "") for side in _SIDES},
        **{f"{s}_columns": list(filter(None, asked.getlist(f"{s}_column"))) for s in _SIDES},
        **{n: asked[n] for n in ("threshold", "key_threshold", "max_violations") if asked.get(n)},
    )


def _columns(workspace: Workspace, dataset: str) -> tuple[str, ...]:
    with suppress(NotFoundError):
        return workspace.dataset(dataset).dataset.column_names
    return ()
