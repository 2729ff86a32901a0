import pytest
import structlog


@pytest.fixture(autouse=True, scope="package")
def _quiet():
    """The faults are on purpose, and there are thousands."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
    yield
    structlog.reset_defaults()
