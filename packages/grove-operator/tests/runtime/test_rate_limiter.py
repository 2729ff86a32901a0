import pytest

from grove_operator.runtime.rate_limiter import TokenBucket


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
