"""The formats in which a catalog can be exported."""

from dataclasses import dataclass

from leadline.model.errors import NotFoundError


@dataclass(frozen=True)
class ExportFormat:
    renderer: str
    """A function in `leadline.exports` that takes the reports, and returns bytes."""
    file: str
    """The name of a download."""
    media_type: str
    needs_sources: bool = False
    """The renderer takes the sources too, to speak their databases' language."""
    needs_checks: bool = False
    """And after them the checks of the settings."""
    is_binary: bool = False

    @property
    def suffix(self) -> str:
        return self.file[self.file.index(".") :]


_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMATS = {
    "json": ExportFormat("json_export:render", "catalog.json", "application/json"),
    "xlsx": ExportFormat("spreadsheets:render_xlsx", "inventory.xlsx", _XLSX, is_binary=True),
    "csv": ExportFormat("spreadsheets:render_csv", "inventory.csv", "text/csv"),
    "html": ExportFormat("html_report:render", "report.html", "text/html"),
    "sql": ExportFormat("sql:render", "keys.sql", "application/sql", needs_sources=True),
    "dbt": ExportFormat(
        "dbt:render", "sources.yml", "application/yaml", needs_sources=True, needs_checks=True
    ),
    "odcs": ExportFormat(
        "odcs:render",
        "contract.odcs.yaml",
        "application/yaml",
        needs_sources=True,
        needs_checks=True,
    ),
    "dbml": ExportFormat("dbml:render", "schema.dbml", "text/plain"),
    "mermaid": ExportFormat("mermaid:render", "diagram.mmd", "text/plain"),
    "datahub": ExportFormat(
        "datahub:render", "datahub.json", "application/json", needs_sources=True
    ),
}


def find_format(name: str) -> ExportFormat:
    if name not in FORMATS:
        raise NotFoundError.among("export format", name, FORMATS)
    return FORMATS[name]
