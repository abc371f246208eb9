"""The process's one classic Spark context. Engines share it, and stop it if one started it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pyspark.sql import SparkSession

from leadline.model.errors import SettingsError, is_debugging
from leadline.secrets.references import is_reference, resolve

_THIS_MACHINE = "local[*,2]"
"""All cores, and two attempts at a task."""
_LOOPBACK = "127.0.0.1"
_FOR_OUR_OWN = {
    "spark.app.name": "Leadline",
    "spark.io.encryption.enabled": "true",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # Without a UI, these records only fill the driver's heap.
    "spark.sql.ui.retainedExecutions": "10",
    "spark.ui.retainedJobs": "10",
    "spark.ui.retainedStages": "10",
}

_lock = threading.Lock()
_sessions: list[SparkSession] = []
_started = ExitStack()


def is_on_this_machine(master: str | None) -> bool:
    return (master or _running_master() or _THIS_MACHINE).startswith("local")


@contextmanager
def session(
    master: str | None, config: Mapping[str, str], memory: int | None
) -> Iterator[SparkSession]:
    """A session of its own. With no master, any context that is running will do."""
    from pyspark import SparkContext

    with _lock:
        running = _running_master()
        if running is None:
            settings = _defaults(master or _THIS_MACHINE, memory) | dict(config)
            _started.callback(_start(settings).stop)
        elif master not in (None, running):
            raise SettingsError(f"This process already runs Spark on {running}. Stop it first.")
        _sessions.append(spark := SparkSession(SparkContext.getOrCreate()).newSession())
    try:
        yield spark
    finally:
        with _lock:
            _sessions.remove(spark)
            if not _sessions:
                _started.close()


def resolved(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: resolve(text) if _is_secret(text) else text for name, text in settings.items()}


def _is_secret(value: str) -> bool:
    """Spark has its own use for `file:` URLs."""
    return is_reference(value) and not value.startswith("file:")


def _running_master() -> str | None:
    try:
        from pyspark import SparkContext
    except ImportError:  # A client for Connect alone.
        return None
    context = SparkContext._active_spark_context
    return context.master if context else None


def _defaults(master: str, memory: int | None) -> dict[str, str]:
    settings, cores = _FOR_OUR_OWN | {"spark.master": master}, os.cpu_count() or 1
    if not is_on_this_machine(master):
        return settings
    if not master.startswith("local-cluster"):  # The driver is the executor too.
        heap = memory or max(cores, 4) * 2**29
        settings |= {"spark.authenticate": "true", "spark.driver.memory": f"{heap >> 20}m"}
    return settings | {
        "spark.driver.host": _LOOPBACK,
        "spark.driver.bindAddress": _LOOPBACK,
        "spark.pyspark.python": sys.executable,
        "spark.sql.shuffle.partitions": str(8 * cores),
    }


def _start(settings: Mapping[str, str]) -> SparkSession:
    from pyspark import SparkConf, SparkContext

    with_secrets, on_interrupt = resolved(settings), signal.getsignal(signal.SIGINT)
    try:
        gateway = SparkContext._gateway or _launch_java(settings)
        conf = SparkConf(_jvm=gateway.jvm).setAll(list(with_secrets.items()))
        context = SparkContext(conf=conf, gateway=gateway)
    except Exception as error:
        raise SettingsError(
            f"Spark did not start on {settings['spark.master']}: check the engine's `url` and that "
            "Java 17 or later is installed, or set LEADLINE_DEBUG=1 to see Spark's log."
        ) from (error if is_debugging() else None)
    with suppress(ValueError):  # Only the main thread has a handler, which Spark has replaced.
        signal.signal(signal.SIGINT, on_interrupt)
    context.pythonExec = settings.get("spark.pyspark.python", context.pythonExec)
    return SparkSession(context)


def _launch_java(settings: Mapping[str, str]) -> Any:
    from pyspark import SparkConf
    from pyspark.java_gateway import launch_gateway

    # These go on a command line, which other users can read.
    public = [(name, value) for name, value in settings.items() if not _is_secret(value)]
    if is_on_this_machine(settings["spark.master"]):
        os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
    log = sys.__stderr__ if is_debugging() else subprocess.DEVNULL
    output = {"stdout": log, "stderr": log}
    return launch_gateway(SparkConf().setAll(public), output)  # type: ignore[no-untyped-call]
