"""Turns a template into a response. Whatever a template is given stays text."""

import hashlib
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from leadline.model.export_formats import find_format
from leadline.model.kinds import BUILT_IN_KINDS
from leadline.web import wording
from leadline.web.auth import cookie_name, csrf_token_of, set_cookie

STATIC = Path(__file__).with_name("static")
_SHOWN_ONCE = ("notice", "outcome", "secret")
_ON_THE_WAY = timedelta(minutes=2)


def url(path: str, /, **parameters: object) -> str:
    """Leaves out parameters that say nothing."""
    given = {name: value for name, value in parameters.items() if value not in (None, "", False)}
    return f"{path}?{urlencode(given, doseq=True, safe='/')}" if given else path


def render(request: Request, template: str, code: int = 200, /, **context: Any) -> Response:
    def here(**changes: object) -> str:
        """This page with other parameters, from its first row unless they say otherwise."""
        query = request.query_params
        kept = {name: query.getlist(name) for name in query if name != "offset"}
        return url(request.url.path, **(kept | changes))

    passed = {n: unquote(request.cookies.get(cookie_name(request, n), "")) for n in _SHOWN_ONCE}
    workspace = getattr(request.state, "workspace", None)
    shared = {"workspace": workspace, "here": here, "path": request.url.path, **passed}
    shared["name_of"] = workspace and workspace.browse.names()
    text = (
        _templates()
        .get_template(template)
        .render(shared, csrf_token=csrf_token_of(request), **context)
    )
    response = HTMLResponse(text, code)
    for name in filter(passed.get, passed):
        set_cookie(request, response, name, "")
    return response


def done(request: Request, location: str, notice: str = "", **shown_once: str) -> Response:
    """Ends a form. The script asks for JSON, so that a refusal leaves the form as it was typed.

    The next page shows `notice` for a moment. It may also show an `outcome`, or a new `secret`.
    """
    response = (
        JSONResponse({"location": location})
        if wants_json(request)
        else RedirectResponse(location, 303)
    )
    for name, text in {"notice": notice, **shown_once}.items():
        if text:
            set_cookie(request, response, name, quote(text), _ON_THE_WAY)
    return response


def download(export: bytes, format: str, name: str = "") -> Response:
    """`name` is for a file of that format's type which is no export of the catalog."""
    found = find_format(format)
    file = f"leadline-{name + found.suffix if name else found.file}"
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    return Response(export, headers=headers, media_type=found.media_type)


def wants_json(request: Request) -> bool:
    is_api = request.url.path.startswith("/api/")
    return is_api or request.headers.get("Accept") == "application/json"


@cache
def _static(name: str) -> str:
    stamp = hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:10]
    return url(f"/static/{name}", v=stamp)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("leadline.web"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(url=url, static=_static, kinds=BUILT_IN_KINDS)
    templates.filters.update(wording.FILTERS)
    return templates
