"""Starts the engine that a command or the settings name."""

from importlib.util import find_spec

from pydantic import ByteSize, Field

from leadline.engines.base import Engine
from leadline.model.errors import MissingExtraError, NotFoundError
from leadline.model.options import Options
from leadline.settings.settings import Settings
from leadline.settings.types import Secret

_DEFAULT = "duckdb"


class EngineSettings(Options):
    """One entry of the top-level `engines` section. With a `url`, or named `spark`, it is Spark."""

    memory: ByteSize | None = None
    """How much memory to plan for on this machine, such as `4GB`. By default DuckDB plans for most
    of what there is up to 4 GiB a core, and a local Spark for 512 MB a core and at least 2 GB."""
    url: str | None = Field(default=None, min_length=1, repr=False)
    """Spark's master URL, `sc://HOST:PORT` for Spark Connect, or `databricks://HOST/CLUSTER`."""
    token: Secret | None = None
    """For Spark Connect or Databricks: `env:NAME`, `file:PATH` or `keyring:SERVICE/USER`."""
    config: dict[str, str | bool | int | float] = Field(default={}, repr=False)
    """Spark's own properties. A text may be an `env:` or `keyring:` reference."""
    shared_files: bool | None = None
    """Whether Spark's executors see this machine's files under the same paths. By default, only
    with a `local` master."""
    small_dataset: ByteSize = ByteSize(16_000_000)
    """A dataset of fewer bytes in memory is not worth a Spark job, and is scanned on the driver."""


def engine_settings(name: str | None, settings: Settings) -> EngineSettings:
    """`name` is `duckdb`, `spark`, or an entry of the `engines` section."""
    engines = dict.fromkeys([_DEFAULT, "spark"], EngineSettings())
    engines |= settings.section("engines", dict[str, EngineSettings])
    if (name := name or _DEFAULT) not in engines:
        raise NotFoundError.among("engine", name, engines)
    return engines[name]


def start_engine(name: str | None, settings: Settings) -> Engine:
    given = engine_settings(name, settings)
    if given.url or name == "spark":
        return _start_spark(given)
    from leadline.engines.local.engine import LocalEngine

    return LocalEngine(given.memory)


def _start_spark(given: EngineSettings) -> Engine:
    if not (find_spec("pyspark") and find_spec("pandas")):  # `mapInArrow` asks for pandas.
        raise MissingExtraError("The Spark engine", "spark")
    from leadline.engines.spark.connection import SparkConnection
    from leadline.engines.spark.engine import SparkEngine

    config = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in given.config.items()
    }
    connection = SparkConnection(given.url, given.token, config, given.memory)
    return SparkEngine(connection, given.small_dataset, given.shared_files)
