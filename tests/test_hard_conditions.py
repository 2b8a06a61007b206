"""Real processes in hostile surroundings, and the rules on imports."""

import ast
import hashlib
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from graphlib import TopologicalSorter
from pathlib import Path

import psutil
import pytest
from pyarrow.parquet import read_table

import deogen
from deogen.sources.registry import SOURCES

PACKAGE = Path(deogen.__file__).parent
# Modules at the top of the package, such as errors and parallel, lie below all of these.
LAYERS = [
    *("io", "drawing", "variants", "sources", "alignment", "features", "model", "prediction"),
    *("imputation", "report", "benchmark", "server", "build", "cli"),
]
DEOGEN = ["-m", "deogen"]
PREDICT = [*DEOGEN, "predict", "P36897", "N45S"]
EARLIER = "earlier results\n"
PATIENCE = 120  # seconds


@contextmanager
def started(
    *arguments, largest_file=None, stdout=subprocess.PIPE, hangup=signal.SIG_DFL, **environment
):
    """Python in a process group of its own, as a shell starts it."""

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, hangup)
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    # Under a size limit, Python 3.11 would leave cut-off bytecode files behind.
    command = [sys.executable, "-B", *map(str, arguments)]
    variables = os.environ | {"PYTHONUNBUFFERED": ""} | {k: str(v) for k, v in environment.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, env=variables, preexec_fn=prepare, start_new_session=True, **pipes
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ending(process):
    output, error = process.communicate(timeout=PATIENCE)
    return process.returncode, output, error


def wait_until(when, process=None):
    deadline = time.monotonic() + PATIENCE
    while not when():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, ending(process)
        time.sleep(0.02)


def interrupt(process, when, number=signal.SIGINT):
    """Press Ctrl-C, which reaches the whole group."""
    wait_until(when, process)
    os.killpg(process.pid, number)
    process.wait(PATIENCE)
    return ending(process)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_home_that_cannot_be_written_changes_nothing(run, tmp_path):
    # Permissions do not stop root, but nobody can make a folder inside a file.
    (tmp_path / "file").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "DEOGEN_CACHE"), tmp_path / "file" / "home")
    # As when the package is read-only too, so that numba has only the home to try.
    only_home = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator"}
    with started(*DEOGEN, "scan", "HBB", **places, **only_home) as process:
        assert ending(process) == (0, run("scan", "HBB")[1], "")


def test_two_processes_share_a_cache(tmp_path):
    table = b"gene_name\tGDI\nTP53\t12.5\n"
    (tmp_path / SOURCES["gdi"].file).write_bytes(table)
    settings = {
        "DEOGEN_MIRROR": tmp_path,
        "DEOGEN_CACHE": tmp_path / "cache",
        "DEOGEN_GDI_SHA256": hashlib.sha256(table).hexdigest(),
    }
    program = """
import numpy as np
from deogen.features.genes import gene_values
from deogen.io.files import cache_folder

look_up = gene_values.__wrapped__
print(np.nansum(look_up("gdi")), flush=True)
input()
for turn in range(40):
    for kept in cache_folder().glob("parsed/gdi*") if turn % 2 == 0 else ():
        kept.unlink(missing_ok=True)
    print(np.nansum(look_up("gdi")))
"""
    with started("-c", program, **settings) as one, started("-c", program, **settings) as other:
        assert [process.stdout.readline() for process in (one, other)] == ["12.5\n"] * 2
        for process in (one, other):
            print(file=process.stdin, flush=True)
        assert ending(one) == ending(other) == (0, "12.5\n" * 40, "")
    (kept,) = (tmp_path / "cache" / "parsed").iterdir()
    assert kept.name.startswith("gdi-")


def test_a_closed_pipe_ends_in_silence():
    with started(*DEOGEN, "scan", "TGFBR1") as process:
        assert process.stdout.readline().startswith("input\t")
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == ("", 1)


def test_a_full_disk_behind_standard_output_gets_one_sentence():
    with Path("/dev/full").open("w") as full, started(*PREDICT, stdout=full) as process:
        assert ending(process) == (2, None, "deogen: No space left on device.\n")


@pytest.mark.parametrize("name", ["results.tsv.gz", "results.parquet", "results.xlsx"])
def test_a_disk_that_fills_up_leaves_the_earlier_file(tmp_path, name):
    (tmp_path / name).write_text(EARLIER)
    with started(*PREDICT, "-o", tmp_path / name, largest_file=100) as process:
        status, _, error = ending(process)
    assert (status, error.count("\n")) == (2, 1) and "File too large" in error, error
    assert contents(tmp_path) == {name: EARLIER}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_while_writing_leaves_the_earlier_file(tmp_path, number):
    (output := tmp_path / "results.tsv").write_text(EARLIER)
    with writing(output) as process:
        status, _, error = interrupt(process, lambda: any(tmp_path.glob(".*")), number)
    assert (status, error.strip()) == (128 + number, "")
    assert contents(tmp_path) == {output.name: EARLIER}


@contextmanager
def writing(output, **settings):
    """A prediction that has begun its output, and waits for more input."""
    with started(*DEOGEN, "predict", "--input", "-", "-o", output, **settings) as process:
        process.stdin.write("variant,comment\n")
        while not any(output.parent.glob(".*")):
            process.stdin.write(f"TP53 R213*,{'long ' * 200}\n" * 1000)
        yield process


def test_what_a_killed_command_leaves_is_as_private_as_its_target(tmp_path):
    (output := tmp_path / "results.tsv").touch(0o600)
    with writing(output) as process:
        interrupt(process, lambda: any(tmp_path.glob(".*")), signal.SIGKILL)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600, 0o600]


def test_under_nohup_a_closed_terminal_stops_nothing(tmp_path):
    with writing(tmp_path / "results.tsv", hangup=signal.SIG_IGN) as process:
        process.send_signal(signal.SIGHUP)
        process.stdin.write("TP53 R175H,last\n")
        assert ending(process)[0] == 0
    assert (tmp_path / "results.tsv").read_text().splitlines()[-1].startswith("TP53 R175H\tlast")


def test_output_to_dev_stdout_joins_the_log_behind_it(tmp_path):
    with (tmp_path / "job.log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        with started(*PREDICT, "-o", "/dev/stdout", stdout=log) as process:
            assert ending(process)[0] == 0
        log.write(b"after\n")
    first, *result, last = (tmp_path / "job.log").read_text().splitlines()
    assert (first, last) == ("before", "after") and "N45S" in result[0]


def test_ctrl_c_in_a_parallel_scan_leaves_only_whole_parts(tmp_path):
    program = """
from functools import partial
from deogen.cli import main
from deogen.prediction import proteome_scan

proteome_scan.scan_proteome = partial(proteome_scan.scan_proteome, part_residues=500)
main()
"""
    with started("-c", program, "scan", "--all", "--jobs", 2, "-o", tmp_path) as process:
        status, _, error = interrupt(process, lambda: len(list(tmp_path.glob("part-*"))) > 3)
    assert status == 130
    assert [line for line in error.splitlines() if line and "Scanning" not in line] == []
    parts = set(tmp_path.glob("part-*.parquet"))
    assert {path.name for path in set(tmp_path.iterdir()) - parts} == {"_manifest.json"}
    assert all(len(read_table(part)) for part in parts)


@pytest.mark.parametrize(
    ("jobs", "number"), [(1, signal.SIGKILL), (2, signal.SIGKILL), (2, signal.SIGTERM)]
)
def test_workers_and_their_programs_end_with_the_command(tmp_path, jobs, number):
    program = """
import signal, sys
from deogen.parallel import run_all, run_program

signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
jobs, folder = int(sys.argv[1]), sys.argv[2]
slow = ["sh", "-c", 'sleep 200 & touch "$0/$!"; wait', folder]  # a wrapper, as Debian's mmseqs is
run_all(run_program, [(slow,)] * jobs, "", jobs)
"""
    with started("-c", program, jobs, tmp_path) as process:
        wait_until(lambda: len(list(tmp_path.iterdir())) == jobs, process)
        family = psutil.Process(process.pid).children(recursive=True)
        assert {int(path.name) for path in tmp_path.iterdir()} <= {one.pid for one in family}
        process.send_signal(number)
        wait_until(lambda: not any(map(is_running, family)))


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_a_cold_prediction_imports_nothing_heavy():
    with started("-X", "importtime", *PREDICT) as process:
        status, output, log = ending(process)
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert status == 0 and "TGFBR1" in output and "numpy" in imported
    assert not imported & {"pandas", "numba", "sklearn", "pyarrow", "scipy", "Bio", "matplotlib"}


@pytest.fixture(scope="module")
def imports():
    """The modules of the package that each one imports, anywhere in its source."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
        if path.parent != PACKAGE or not path.name.startswith("__")  # the two ways in
    }
    paths = {module.removesuffix(".__init__"): path for module, path in paths.items()}

    def named(node):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            members = [f"{node.module}.{alias.name}" for alias in node.names]
            return [member if member in paths else node.module for member in members]
        return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []

    return {
        module: {name for node in ast.walk(ast.parse(path.read_bytes())) for name in named(node)}
        & paths.keys()
        for module, path in paths.items()
    }


def test_imports_point_down_the_layers(imports):
    def layer(module):
        name = module.split(".")[1]
        return LAYERS.index(name) if name in LAYERS else -1

    pairs = [(module, other) for module, others in imports.items() for other in others]
    assert ("deogen.cli.train", "deogen.model.training") in pairs
    assert [(module, other) for module, other in pairs if layer(other) > layer(module)] == []


def test_imports_never_loop(imports):
    assert set(TopologicalSorter(imports).static_order()) == imports.keys()  # raises at a loop
