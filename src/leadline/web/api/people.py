"""Finding and erasing one person. Each takes a POST, so that no value stands in a URL."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response

from leadline.model.people import ErasurePlan, ErasureResult, PersonReport, PersonRequest, Receipt
from leadline.web.auth import UsersWorkspace
from leadline.web.rendering import download

router = APIRouter(prefix="/person")


@dataclass(frozen=True, kw_only=True)
class ExportRequest(PersonRequest):
    format: Literal["xlsx", "json", "html"] = "json"


@dataclass(frozen=True, kw_only=True)
class ErasureRequest(PersonRequest):
    lake: str


@dataclass(frozen=True)
class ReceiptToLift:
    lake: str
    id: str


@router.post("/find")
def find_person(workspace: UsersWorkspace, asked: PersonRequest) -> PersonReport:
    """It reads the sources as they are now, and is logged."""
    return workspace.people.find(asked)


@router.post("/export")
def export_person(workspace: UsersWorkspace, asked: ExportRequest) -> Response:
    """Their rows, without secrets and other people's details."""
    return download(workspace.people.export(asked, asked.format), asked.format, "person")


@router.post("/plan")
def plan_erasure(workspace: UsersWorkspace, asked: ErasureRequest) -> ErasurePlan:
    """What an erasure would do. It changes nothing."""
    return workspace.people.plan(asked, asked.lake)


@router.post("/erase")
def erase_person(workspace: UsersWorkspace, asked: ErasureRequest) -> ErasureResult:
    """It cannot be undone. The receipt's `remains` is empty if no trace was left."""
    return workspace.people.erase(asked, asked.lake)


@router.get("/receipts")
def receipts(workspace: UsersWorkspace, lake: str) -> list[Receipt]:
    return workspace.people.receipts(lake)


@router.post("/lift")
def lift_erasure(workspace: UsersWorkspace, asked: ReceiptToLift) -> Receipt:
    return workspace.people.lift(asked.lake, asked.id)
