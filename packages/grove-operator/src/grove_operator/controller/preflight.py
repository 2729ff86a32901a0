"""Checks that the cluster has the CRDs that the operator needs, before the operator writes anything."""

import asyncio
from typing import Any

import msgspec
import structlog

from grove_api import OperatorConfiguration, crds, kinds
from grove_api.kube.resource import APIResource
from grove_operator.controller.metrics import CRDS_OUTDATED
from grove_operator.runtime.client import Client
from grove_operator.runtime.errors import NotFound, RequestError
from grove_scheduler_api.crds import all_crds

_CRD_REMEDY = (
    "run grove-install-crds: set crdInstaller.enabled=true in the chart, without upgradeCRDs=false, "
    "or use `grove upgrade`"
)

_log = structlog.get_logger()

_RECHECK_SECONDS = 2


class PreflightError(Exception):
    """The cluster lacks something that the configuration asks for, so the operator cannot start."""


async def check_nvlink(client: Client, config: OperatorConfiguration) -> None:
    """Raises PreflightError if multi-node NVLink is enabled and the cluster does not serve ComputeDomains."""
    if not config.network.auto_mnnvl_enabled:
        return
    crd = f"{kinds.COMPUTE_DOMAIN.plural}.{kinds.COMPUTE_DOMAIN.group}"
    try:
        discovery = msgspec.json.decode(
            await client.list_page(APIResource(kinds.COMPUTE_DOMAIN.api_version, "", ""), {})
        )
    except NotFound:
        discovery = {}
    except RequestError as error:
        raise PreflightError(
            f"cannot find out whether the CRD {crd} is installed: {error.message}"
        ) from error
    if all(resource["name"] != kinds.COMPUTE_DOMAIN.plural for resource in discovery.get("resources") or ()):
        raise PreflightError(
            f"network.autoMNNVLEnabled needs the CRD {crd}: install NVIDIA's DRA driver for GPUs, or switch it off"
        )


async def wait_for_crds(client: Client) -> None:
    """Waits until Grove's CRDs are installed and at least as new as this operator.

    Under an older schema, the API server would prune the status fields that keep pods from being deleted twice.
    """
    reported = ""
    for wanted in all_crds():
        while problem := await _crd_problem(client, wanted):
            CRDS_OUTDATED.set(1)
            if problem != reported:
                _log.error("cannot start to write, will keep trying", problem=problem)
                reported = problem
            await asyncio.sleep(_RECHECK_SECONDS)
    CRDS_OUTDATED.set(0)


async def _crd_problem(client: Client, wanted: dict[str, Any]) -> str:
    name = wanted["metadata"]["name"]
    try:
        live = msgspec.json.decode(await client.get(kinds.CRD, "", name))
    except NotFound:
        live = {}
    except RequestError as error:
        return f"cannot read the CRD {name}: {error.message}"
    problem = crds.why_outdated(wanted, live)
    return problem and f"{problem}; {_CRD_REMEDY}"
