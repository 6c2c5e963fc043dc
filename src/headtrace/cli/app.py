"""The `headtrace` command. Each module here adds its commands as it is imported."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

import headtrace
from headtrace.cli.commands import app, say
from headtrace.errors import InputError, UsageError

# In the order in which `--help` lists them.
for _module in (
    "track",
    "live",
    "analyze",
    "review",
    "agree",
    "benchmark",
    "check_photo",
    "pose",
    "synth",
    "train",
):
    importlib.import_module(f"headtrace.cli.{_module}")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"headtrace {headtrace.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Head pose, gaze, expression, landmarks and 3D face shape from video and photos."""


def _tune_process() -> None:
    # A batch system ends a job with this signal. As after Ctrl-C, what is done is kept.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # On Windows, redirected output has a legacy encoding, in which not every name can be written.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Collecting among the libraries' objects, as they load, takes 0.1 s.
    gc.set_threshold(20_000)
    # Pillow may keep 64 MB for the next photo. Fresh memory takes a third of the time to read one.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "1m")
    os.environ.setdefault("PILLOW_BLOCKS_MAX", "64")
    # The matrices in tracking are tiny: BLAS threads would only spin on the decoder's core.
    if sys.argv[1:2] in (["track"], ["live"], ["demo"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] in (["track"], ["live"], ["check-photo"]) and not {"-h", "--help"} & {
        *sys.argv
    }:
        gc.disable()
        importlib.import_module("headtrace.arrays").start_numba(without=("scipy", "yaml"))
        gc.freeze()
        gc.enable()


def _exit_at_once(status: list[object]) -> None:
    """Taking the libraries' modules apart would add a twentieth to a short run."""
    if status and isinstance(status[0], int):
        with suppress(AttributeError, OSError, ValueError):  # Python then reports it as usual
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status[0])


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0 when done, 1 when an input failed, and 2 for a wrong call."""
    status: list[object] = []
    if arguments is None:
        atexit.register(_exit_at_once, status)  # first, so that it runs after the libraries' own
        _tune_process()
    try:
        app(arguments, prog_name="headtrace")
    except (InputError, UsageError) as error:
        say(f"headtrace: {error}")
        sys.exit(1 if isinstance(error, InputError) else 2)
    except SystemExit as end:
        status.append(end.code)
        raise
