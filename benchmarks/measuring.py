"""The time and peak memory of a function or a command."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

DEOGEN = (sys.executable, "-m", "deogen")
FLAT = 1.25  # Memory that grows by no more than this counts as flat.
RUNS, _SECONDS_TO_REPEAT = 3, 10
_SECONDS_BETWEEN_SAMPLES = 0.25
# A child's peak memory starts from its parent's, so a small process starts the measured one.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
_MEGABYTES_IN_KIB = 1024 / 1e6


class Bench(NamedTuple):
    """What a part works with."""

    random: np.random.Generator
    folder: Path  # empty, and removed afterwards
    trial: bool
    humsavar: Path | None = None

    @property
    def runs(self) -> int:
        return 1 if self.trial else RUNS

    def sizes(self, usual: int) -> list[int]:
        """Small, usual and ten times the usual; in a trial, the first alone."""
        return [usual // 10, usual, usual * 10][: 1 if self.trial else 3]

    def size(self, full: int) -> int:
        return max(1, full // 1000) if self.trial else full


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None
    said: str = ""  # a command's standard error


def timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def fastest(action: Callable[..., object], *arguments: object) -> float:
    """The least of a few runs, since whatever else the machine does only adds time."""
    times = [timed(action, *arguments)]
    while len(times) < RUNS and times[0] < _SECONDS_TO_REPEAT:
        times.append(timed(action, *arguments))
    return min(times)


def with_peak(pid: int, repeat: bool, action: Callable[..., object], *arguments: object) -> Cost:
    """The time of an action, and the peak so far of the process that does the work."""
    return Cost((fastest if repeat else timed)(action, *arguments), _peak_megabytes(pid))


def run(*command: object, **environment: str) -> Cost:
    """A new process. The peaks of those of its children that live at one time are added up."""
    with subprocess.Popen(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as launcher:
        together = 0.0
        while launcher.returncode is None:
            try:
                figures, said = launcher.communicate(timeout=_SECONDS_BETWEEN_SAMPLES)
            except subprocess.TimeoutExpired:
                family = psutil.Process(launcher.pid).children(recursive=True)
                together = max(together, sum(_peak_megabytes(member.pid) for member in family))
    if launcher.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))[:300]} failed: {said[-2000:]}")
    seconds, largest = map(float, figures.split())
    return Cost(seconds, max(together, largest * _MEGABYTES_IN_KIB), said)


def _peak_megabytes(pid: int) -> float:
    with suppress(OSError):  # It has ended.
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * _MEGABYTES_IN_KIB
    return 0


@contextmanager
def on_cores(count: int) -> Iterator[int]:
    """Confine this thread, and all that it starts, to so many cores; give how many there are."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield min(count, len(allowed))
    finally:
        os.sched_setaffinity(0, allowed)
