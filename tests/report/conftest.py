import pytest

from deogen.report import report


@pytest.fixture(scope="session")
def example():
    return report("P36897", "N45S")
