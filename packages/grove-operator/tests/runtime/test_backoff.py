import pytest

from grove_operator.runtime.backoff import Backoff


@pytest.mark.parametrize(("failures", "seconds"), [(1, 1), (2, 2), (4, 8), (7, 60), (100_000, 60)])
def test_the_delay_doubles_up_to_a_limit_and_jitter_only_shortens_it(failures, seconds):
    backoff = Backoff(first=1, longest=60)
    assert backoff.delay(failures) == seconds
    jittered = {backoff.jittered_delay(failures) for _ in range(20)}
    assert len(jittered) > 1
    assert all(seconds * 0.75 <= delay <= seconds for delay in jittered)
