"""What must be in the cluster before the operator starts."""

import msgspec

from grove_api import OperatorConfiguration
from grove_operator.plan import kinds
from grove_operator.runtime.client import Client
from grove_operator.runtime.errors import NotFound, RequestError
from grove_operator.runtime.resources import Resource


class PreflightError(Exception):
    pass


async def check_nvlink(client: Client, config: OperatorConfiguration) -> None:
    if not config.network.auto_mnnvl_enabled:
        return
    crd = f"{kinds.DOMAIN.plural}.{kinds.DOMAIN.group}"
    try:
        discovery = msgspec.json.decode(
            await client.list_page(Resource(kinds.DOMAIN.api_version, "", ""), {})
        )
    except NotFound:
        discovery = {}
    except RequestError as error:
        raise PreflightError(
            f"cannot find out whether the CRD {crd} is installed: {error.message}"
        ) from error
    if all(resource["name"] != kinds.DOMAIN.plural for resource in discovery.get("resources") or ()):
        raise PreflightError(
            f"network.autoMNNVLEnabled needs the CRD {crd}: install NVIDIA's DRA driver for GPUs, or switch it off"
        )
