"""Tells other programs the outcomes of checks and gates: as JUnit XML, or through a webhook."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError

from leadline.model.checks import Outcome
from leadline.model.errors import LeadlineError
from leadline.model.versions import now
from leadline.model.wording import counted, some
from leadline.secrets.references import is_reference, resolve
from leadline.settings.sections import WebhookSettings
from leadline.settings.settings import Settings
from leadline.workspace.output_files import saved
from leadline.workspace.policy import AccessPolicy
from leadline.workspace.redaction import masked_paths
from leadline.workspace.resources import PathLike

_SECONDS = 10
_MOST_LISTED = 100


def junit(policy: AccessPolicy, outcomes: Sequence[Outcome], output: PathLike | None) -> bytes:
    from leadline.exports.junit import render

    masked = [replace(each, text=masked_paths(each.text)) for each in outcomes]
    return saved(policy, output, lambda: render(masked))


def post(settings: Settings, command: str, outcomes: Sequence[Outcome]) -> None:
    """A post that fails is logged as a warning. It must not hide the outcomes themselves."""
    if not (outcomes and settings.document.get("webhook")):
        return
    hook = settings.section("webhook", WebhookSettings)
    failed = [replace(o, text=masked_paths(o.text)) for o in outcomes if not o.holds]
    if hook.when == "failing" and not failed:
        return
    names = f": {some([each.name for each in failed], 5)}" if failed else ""
    text = f"Leadline: {len(failed):,} of {counted(len(outcomes), 'check')} failed{names}"
    body = {
        "text": text.replace("<", "‹").replace(">", "›"),
        "command": command,
        "time": now(),
        "checks": len(outcomes),
        "failed": len(failed),
        "failures": list(map(asdict, failed[:_MOST_LISTED])),
    }
    try:
        _send(resolve(hook.url) if is_reference(hook.url) else hook.url, json.dumps(body).encode())
    except (OSError, ValueError, HTTPException, LeadlineError) as error:
        logging.getLogger("leadline").warning("The webhook was not told: %s", _reason(error))


def _send(url: str, body: bytes) -> None:
    """With no handler for redirects, which would turn the post into a GET, nor for files."""
    opener = request.OpenerDirector()
    for handler in (
        *(request.ProxyHandler, request.UnknownHandler, request.HTTPHandler, request.HTTPSHandler),
        *(request.HTTPDefaultErrorHandler, request.HTTPErrorProcessor),
    ):
        opener.add_handler(handler())
    headers = {"Content-Type": "application/json"}
    opener.open(request.Request(url, body, headers), timeout=_SECONDS).close()


def _reason(error: Exception) -> str:
    """The address is a secret, and other messages quote it."""
    if isinstance(error, HTTPError):
        error.close()
        return f"it answered with status {error.code}."
    return str(error) if isinstance(error, LeadlineError) else "it could not be reached."
