"""The command line: one module per command, each a thin layer over the library."""

import atexit
import gc
import importlib
import os
import signal
import sys
from typing import Annotated

import typer

from deogen import __version__
from deogen.errors import DeogenError

# Each is a module of this package, with a function or a Typer group of the same name.
COMMANDS = (
    "predict",
    "scan",
    "impute",
    "report",
    "serve",
    "train",
    "calibrate",
    "benchmark",
    "build",
    "data",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"deogen {__version__}")
        raise typer.Exit


def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Whether an amino-acid change in a human protein is harmful, and why. Research use only."""


def _application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # Only the command that was asked for is imported, to keep the start quick.
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        command = getattr(importlib.import_module(f"deogen.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            application.add_typer(command, name=name)
        else:
            application.command(name)(command)
    return application


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit with its status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # Imports make many objects and no garbage. Looking for cycles among them often, and again at
    # the end, would cost up to half a second.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # A closed terminal or a batch system ends a job with these, which would leave scratch files.
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGXCPU):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    try:
        try:
            _application(arguments)(arguments, prog_name="deogen")
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        _drop_pending_output()
        sys.exit(1)
    except DeogenError as error:
        print(f"deogen: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except MemoryError:
        print("deogen: Out of memory; use fewer --jobs, or a larger machine.", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"deogen: {place}{error.strerror or error}.", file=sys.stderr)
        _drop_pending_output()
        sys.exit(2)


def _stop(number: int, _frame: object) -> None:
    # A terminal and its shell both send SIGHUP, and the second must not cut the clearing up short.
    if not isinstance(sys.exception(), SystemExit):
        sys.exit(128 + number)


def _drop_pending_output() -> None:
    # Otherwise Python retries a failed write as it exits, and prints that failure too.
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
