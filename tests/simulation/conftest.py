import pytest
import structlog

from simulation.run import raise_planning_errors, silence_logs


@pytest.fixture(autouse=True, scope="package")
def _quiet():
    silence_logs()
    yield
    structlog.reset_defaults()


@pytest.fixture(autouse=True)
def uncontained():
    with raise_planning_errors():
        yield
