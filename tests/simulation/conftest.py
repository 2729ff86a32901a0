import pytest
import structlog

from grove_operator.plan.gang_scheduling import containment


@pytest.fixture(autouse=True, scope="package")
def _quiet():
    """The faults are on purpose, and there are thousands."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
    yield
    structlog.reset_defaults()


@pytest.fixture(autouse=True)
def uncontained(monkeypatch):
    """Gang admission passes over a gang whose planning raises, and soon tries again. That would hide a bug."""

    def fail(*, description, **_):
        raise AssertionError(description)

    monkeypatch.setattr(containment, "Blocked", fail)
