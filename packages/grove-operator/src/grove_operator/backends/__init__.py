"""Scheduler back ends. Each is a pure translation, and its admission checks are in `grove_api.validation`.

To add one, subclass `Backend` in a file of its own and list it here.
"""

from grove_operator.backends.kai import Kai
from grove_operator.backends.protocol import Backend
from grove_operator.backends.volcano import Volcano

# kube-scheduler and LPX need nothing but their name on the pods.
BACKENDS = {
    backend.name: backend
    for backend in (Backend("default-scheduler"), Backend("lpx-scheduler"), Kai(), Volcano())
}
