import pytest

from grove_operator.runtime.pacing import TokenBucket, backoff


@pytest.mark.parametrize(
    ("qps", "burst", "times", "waits"),
    [
        pytest.param(10, 3, [0] * 5, [0, 0, 0, 0.1, 0.2], id="a burst, then in order at the rate"),
        pytest.param(10, 2, [0, 0, 0.1, 0.1], [0, 0, 0, 0.1], id="tokens come back at the rate"),
        pytest.param(10, 2, [0, 99, 99, 99], [0, 0, 0, 0.1], id="idle time saves no more than the burst"),
        pytest.param(0.5, 1, [0, 0, 1], [0, 2, 3], id="fractional rate"),
        pytest.param(10, 0, [0, 0], [0, 0.1], id="no burst lets one through"),
        pytest.param(-1, 1, [0, 0, 0], [0, 0, 0], id="a negative rate is no limit"),
    ],
)
def test_token_bucket(qps, burst, times, waits):
    bucket = TokenBucket(qps, burst)
    assert [bucket.reserve(now) for now in times] == pytest.approx(waits, abs=1e-9)


@pytest.mark.parametrize(("failures", "most"), [(1, 1), (2, 2), (4, 8), (7, 60), (100_000, 60)])
def test_backoff_doubles_up_to_a_limit_with_jitter(failures, most):
    waits = {backoff(failures, first=1, longest=60) for _ in range(20)}
    assert len(waits) > 1
    assert all(most * 0.75 <= wait <= most for wait in waits)
