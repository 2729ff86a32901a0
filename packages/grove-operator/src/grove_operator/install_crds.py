"""The `grove-install-crds` command, which the chart runs in an init container before the operator starts."""

import argparse
import sys

import structlog

from grove_api import GroveClient, GroveError
from grove_api.crd_installer import InstallError, install_crds
from grove_api.kube.logs import configure_logs
from grove_scheduler_api.crds import all_crds

_log = structlog.get_logger()


def main() -> None:
    description = "Installs or upgrades Grove's CRDs in the cluster of $KUBECONFIG, else the pod's own."
    argparse.ArgumentParser(prog="grove-install-crds", description=description).parse_args()
    configure_logs(level="info", text=False)
    try:
        with GroveClient() as client:
            for name in install_crds(client, all_crds()):
                _log.info("installed", crd=name)
    except (GroveError, InstallError) as error:
        _log.error("cannot install the CRDs", error=str(error))
        sys.exit(1)
