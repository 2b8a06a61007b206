import os
import subprocess
import sys

import pytest

from deogen.errors import UnusableFileError
from deogen.io.files import locked, written_whole


@pytest.fixture(autouse=True)
def _usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize("earlier", [0o600, 0o640, 0o400, 0o666])
def test_a_scratch_file_is_never_more_open_than_its_target(tmp_path, earlier):
    (path := tmp_path / "results.tsv").touch()
    path.chmod(earlier)
    with written_whole(path) as scratch:
        scratch.write_text("new")
        assert mode(scratch) == 0o600
    assert (mode(path), path.read_text()) == (earlier, "new")


def test_a_groups_rights_do_not_pass_to_another_group(tmp_path, monkeypatch):
    def refused(*_):
        raise PermissionError

    (path := tmp_path / "results.tsv").touch(0o640)
    facts = list(path.stat())
    facts[5] += 1  # st_gid
    real = type(path).stat
    monkeypatch.setattr(os, "chown", refused)
    with monkeypatch.context() as patch:
        faked = lambda one, **_: os.stat_result(facts) if one == path else real(one)  # noqa: E731
        patch.setattr(type(path), "stat", faked)
        with written_whole(path):
            pass
    assert mode(path) == 0o600


def test_a_new_file_follows_the_umask_and_may_have_the_longest_name(tmp_path):
    with written_whole(path := tmp_path / f"{'n' * 251}.tsv") as scratch:
        assert scratch.suffix == ".tsv"
    assert mode(path) == 0o644


def test_an_error_names_the_file_and_not_its_scratch(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, written_whole(tmp_path / "absent" / "a.tsv"):
        pass
    assert caught.value.filename == str(tmp_path / "absent" / "a.tsv")


def test_a_folder_has_one_writer_and_is_freed_when_that_is_killed(tmp_path):
    program = """
import pathlib, sys
from deogen.io.files import locked
with locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], **pipes) as holder:
        assert holder.stdout.readline() == b"\n"
        for _ in range(2):  # A refusal must not free it.
            with pytest.raises(UnusableFileError, match="another deogen"), locked(tmp_path):
                pass
        holder.kill()
    with locked(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []
