"""Work on threads, local processes or a Dask cluster. No process outlives the command."""

import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import starmap
from typing import Any, TypeVar

from deogen.errors import DeogenError, UsageError, needs_extra

Result = TypeVar("Result")

# Enough rows to hide NumPy's overhead, and few enough for their features to stay in cache.
CHUNK_ROWS = 20_800
_ROWS_WORTH_A_THREAD = 2_000


def in_chunks(
    function: Callable[[slice], Result], n_rows: int, jobs: int, most_rows: int = CHUNK_ROWS
) -> list[Result]:
    """Call `function` on consecutive slices of the rows, at least once, on `jobs` threads."""
    threads = max(1, min(jobs, n_rows // _ROWS_WORTH_A_THREAD))
    count = threads * max(1, math.ceil(n_rows / (threads * most_rows)))
    size = max(1, math.ceil(n_rows / count))
    chunks = [slice(start, start + size) for start in range(0, n_rows or 1, size)]
    if threads == 1:
        return list(map(function, chunks))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, chunks))


def core_count(jobs: int | None) -> int:
    """`jobs`, or every core that this process may use."""
    if jobs:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def finishing(
    function: Callable[..., Result],
    tasks: Iterable[tuple],
    jobs: int | None,
    scheduler: str | None = None,
    *,
    in_order: bool = False,
) -> Iterator[Iterator[Result]]:
    """Each `function(*task)` as it ends, on `jobs` local processes or on the scheduler's."""
    from concurrent.futures import BrokenExecutor

    import joblib

    with ExitStack() as stack:
        if scheduler:
            with needs_extra("cluster", "--scheduler"):
                from distributed import Client
            try:
                stack.enter_context(Client(scheduler, timeout=10))
            except (OSError, ValueError) as error:
                raise UsageError(f"No Dask scheduler answers at {scheduler}.") from error
            stack.enter_context(joblib.parallel_config(backend="dask"))
        else:
            stack.enter_context(
                joblib.parallel_config("loky", initializer=_follow_parent, initargs=(os.getpid(),))
            )
        # joblib remarks on tasks that an interruption cancels, and on workers that it renews.
        warnings.filterwarnings("ignore", r"\d+ tasks|A worker stopped", UserWarning, "joblib")
        n_jobs = -1 if scheduler else core_count(jobs)
        order = "generator" if in_order else "generator_unordered"
        parallel = joblib.Parallel(n_jobs=n_jobs, return_as=order)
        try:
            # Closed here, the workers stop in order rather than while Python exits.
            yield stack.enter_context(closing(parallel(starmap(joblib.delayed(function), tasks))))
        except BrokenExecutor as error:
            raise DeogenError(
                "A worker process was ended, perhaps for lack of memory; run the command again to "
                "resume, with fewer --jobs."
            ) from error


def _follow_parent(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def run_program(command: Sequence[str]) -> tuple[int, str]:
    """A program's exit status and all that it printed. It ends when this process does."""
    from subprocess import DEVNULL, PIPE, STDOUT, Popen

    # In a group of its own, since it may be a script that starts the real program, as in Debian.
    streams: dict[str, Any] = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT}
    with Popen(command, text=True, errors="replace", process_group=0, **streams) as program:
        # If this process dies, or leaves the block by an error, the pipe closes without a line.
        guard = ["/bin/sh", "-c", f"read finished || kill -s KILL -- -{program.pid}"]
        with Popen(guard, stdin=PIPE, stderr=DEVNULL, start_new_session=True) as watcher:
            printed, _ = program.communicate()
            watcher.communicate(b"\n")
    return program.returncode, printed


def run_all(
    function: Callable[..., Any],
    tasks: Sequence[tuple],
    description: str,
    jobs: int | None,
    scheduler: str | None = None,
) -> None:
    """Call `function(*task)` for every task, with a progress bar."""
    if tasks:
        from tqdm import tqdm

        with finishing(function, tasks, jobs, scheduler) as results:
            list(tqdm(results, description, len(tasks), mininterval=1))
