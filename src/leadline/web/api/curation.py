"""Decisions, the library, and the inclusion check."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response, UploadFile
from pydantic import Field

from leadline import InclusionRequest
from leadline.model.browsing import Page, ReviewFilter, ReviewItem, SeenFinding
from leadline.model.checks import CheckRun
from leadline.model.questions import Question
from leadline.web.auth import UsersWorkspace
from leadline.web.inputs import LARGEST_WORKBOOK, NewDomain, Paging
from leadline.web.rendering import download
from leadline.workspace.curation import Verb
from leadline.workspace.domains import ColumnTrial, DomainSummary, GroupSummary, ValueTrial
from leadline.workspace.glossary import TermSummary
from leadline.workspace.review_import import Imported

router = APIRouter()


class InclusionQuestion(InclusionRequest):
    # Built later, it would miss the moment in which FastAPI silences a warning of its own making.
    model_config = {"defer_build": False}


@dataclass(frozen=True)
class Decision:
    verb: Verb
    subjects: list[SeenFinding]
    instead: str = ""
    broken: bool = False


@dataclass(frozen=True)
class VersionToUndo:
    version: Annotated[int, Field(ge=0, lt=2**31)]


@dataclass(frozen=True)
class NewDescription:
    dataset: str
    column: str | None = None
    text: str | None = None
    owner: str | None = None


@dataclass(frozen=True)
class NewGroup:
    name: str
    domains: list[str]


@dataclass(frozen=True)
class NewTerm:
    name: str
    definition: str | None = None
    domains: tuple[str, ...] | None = None


@dataclass(frozen=True)
class NewName:
    name: str


@dataclass(frozen=True)
class ExampleColumn:
    dataset: str
    column: str


@dataclass(frozen=True)
class DomainTrial:
    name: str
    unsaved: dict[str, Any] | None = None
    values: tuple[str, ...] = ()
    dataset: str | None = None
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class TrialResult:
    values: list[ValueTrial]
    columns: list[ColumnTrial]


@router.get("/findings")
def findings(
    workspace: UsersWorkspace, window: Paging, only: Annotated[ReviewFilter, Depends()]
) -> Page[ReviewItem]:
    """The least certain first. `status=inferred` gives all that nobody has decided on."""
    return workspace.review.items(only, window)


@router.get("/questions")
def questions(
    workspace: UsersWorkspace, window: Paging, source: str | None = None, owner: str | None = None
) -> Page[Question]:
    """What is uncertain and matters, the most consequential first."""
    return window.cut(workspace.review.questions(source, owner))


@router.get("/review/export", response_class=Response)
def export_workbook(
    workspace: UsersWorkspace,
    all: bool = False,
    source: str | None = None,
    owner: str | None = None,
) -> Response:
    """The questions as a workbook or, with `all`, every finding."""
    return download(workspace.review.export_workbook(None, all, source, owner), "xlsx", "review")


@router.post("/review/import", max_body_size=LARGEST_WORKBOOK)
def import_workbook(workspace: UsersWorkspace, file: UploadFile, dry_run: bool = False) -> Imported:
    """Rows that are stale or cannot be used are listed, and the others are saved."""
    return workspace.review.import_workbook(file.file.read(), dry_run=dry_run)


@router.post("/review/undo", status_code=204)
def undo_version(workspace: UsersWorkspace, asked: VersionToUndo) -> None:
    """Takes back what an import or a decision saved, but for what has been changed again."""
    workspace.curation().undo_version(asked.version)


@router.post("/decisions", status_code=204)
def decide(workspace: UsersWorkspace, decision: Decision) -> None:
    """A finding serves as a subject. To accept what no scan has found assigns it.

    A new key whose values repeat is refused, unless it is meant to show as `broken`.
    """
    workspace.curation().decide(decision.verb, decision.subjects, decision.instead, decision.broken)


@router.post("/descriptions", status_code=204)
def describe(workspace: UsersWorkspace, given: NewDescription) -> None:
    """An empty text takes the description or the owner away."""
    workspace.curation().describe(given.dataset, given.column, given.text, given.owner)


@router.get("/domains")
def domains(
    workspace: UsersWorkspace, window: Paging, group: str | None = None
) -> Page[DomainSummary]:
    return window.cut(workspace.domains.summaries(group))


@router.post("/domains", status_code=201)
def create_domain(workspace: UsersWorkspace, domain: NewDomain) -> DomainSummary:
    workspace.domains.create(domain.name, domain.definition())
    return workspace.domains.summary(domain.name)


@router.patch("/domains")
def edit_domain(workspace: UsersWorkspace, name: str, fields: dict[str, Any]) -> DomainSummary:
    """Changes these fields of its definition. An empty value takes one away."""
    workspace.domains.edit(name, fields)
    return workspace.domains.summary(name)


@router.post("/domains/draft")
def draft_domain(workspace: UsersWorkspace, example: ExampleColumn) -> dict[str, Any]:
    """A definition that fits a column. It saves nothing."""
    return workspace.domains.draft(example.dataset, example.column)


@router.post("/domains/trial")
def try_domain(workspace: UsersWorkspace, trial: DomainTrial) -> TrialResult:
    """Tries a domain on values or on a dataset, with any `unsaved` fields. It saves nothing."""
    library, name, dataset = workspace.domains, trial.name, trial.dataset
    return TrialResult(
        library.try_values(name, trial.values, trial.unsaved),
        library.try_dataset(name, dataset, trial.columns, trial.unsaved) if dataset else [],
    )


@router.delete("/domains", status_code=204)
def delete_domain(workspace: UsersWorkspace, name: str) -> None:
    workspace.domains.delete(name)


@router.get("/groups")
def groups(workspace: UsersWorkspace, window: Paging) -> Page[GroupSummary]:
    """Groups of domains."""
    return window.cut(workspace.domains.group_summaries())


@router.post("/groups", status_code=204)
def add_to_group(workspace: UsersWorkspace, group: NewGroup) -> None:
    workspace.domains.add_to_group(group.name, group.domains)


@router.delete("/groups", status_code=204)
def delete_group(workspace: UsersWorkspace, name: str) -> None:
    workspace.domains.delete_group(name)


@router.get("/terms")
def terms(workspace: UsersWorkspace, window: Paging) -> Page[TermSummary]:
    return window.cut(workspace.glossary.summaries())


@router.post("/terms", status_code=204)
def define_term(workspace: UsersWorkspace, term: NewTerm) -> None:
    """Adds a term, or changes the fields that are given of one."""
    workspace.glossary.define(term.name, term.definition, term.domains)


@router.patch("/terms", status_code=204)
def rename_term(workspace: UsersWorkspace, name: str, new: NewName) -> None:
    workspace.glossary.edit(name, {"name": new.name})


@router.delete("/terms", status_code=204)
def delete_term(workspace: UsersWorkspace, name: str) -> None:
    workspace.glossary.delete(name)


@router.post("/inclusion")
def inclusion(
    workspace: UsersWorkspace, question: InclusionQuestion, show_sensitive: bool = False
) -> CheckRun:
    """Datasets go by their ids. `show_sensitive` unmasks the violations, and is logged."""
    return workspace.check(question, show_sensitive)
