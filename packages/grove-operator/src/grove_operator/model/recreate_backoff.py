"""How long the operator waits before it recreates what has failed again."""

from grove_operator.runtime.backoff import Backoff

RECREATE_BACKOFF = Backoff(first=2, longest=300)
"""The wait before a failed pod, a failed group replica or a failed placement is created again."""


BACKOFF_RESET_SECONDS = 600.0
"""After this long without a failure, the earlier failures are forgotten, as in a kubelet's crash loop back-off."""
