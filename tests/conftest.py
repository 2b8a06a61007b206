from pathlib import Path

import pytest
from hypothesis import settings

from deogen.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The real data, for tests marked `shared`. Its absence is a failure, not a skip."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    assert folder.is_dir(), f"tests marked 'shared' need {folder}"
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEOGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        # With a mirror set nothing is downloaded, so no test can reach for a real URL.
        patch.setenv("DEOGEN_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))
        yield


@pytest.fixture
def run(capsys):
    """Run the command line in this process; give its exit status, stdout and stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run
