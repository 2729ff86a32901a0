"""The scheduler back ends, by the name of their profile.

A back end translates a gang into what its scheduler reads, and does no I/O. The webhook's checks for each
scheduler are in `grove_api.validation`. To add a back end, subclass `Backend` or `QuotaBackend` in a file of its own,
and list it here, in `grove_api.configuration.SCHEDULERS` and in `grove_api.validation._backends.BACKENDS`.
"""

from grove_operator.backends.kai import Kai
from grove_operator.backends.kueue import Kueue
from grove_operator.backends.protocol import Backend
from grove_operator.backends.volcano import Volcano

# kube-scheduler and LPX need nothing but their name on the pods.
_KUBE_SCHEDULER = Backend("default-scheduler")
BACKENDS = {
    backend.profile: backend
    for backend in (
        _KUBE_SCHEDULER,
        Backend("lpx-scheduler"),
        Kai(),
        Volcano(),
        _KUBE_SCHEDULER.under(Kueue()),
    )
}
