"""The `grove-operator` command: flags, start-up, leader election and shutdown."""

import argparse
import asyncio
import platform
import signal
import sys
from contextlib import nullcontext
from enum import IntEnum
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

import structlog
import uvloop

from grove_api.configuration import ConfigurationError, OperatorConfiguration, load_configuration
from grove_api.durations import parse_duration
from grove_api.kube.logs import configure_logs
from grove_operator.controller.manager import Manager
from grove_operator.controller.preflight import PreflightError, check_nvlink
from grove_operator.runtime.client import Client
from grove_operator.runtime.credentials import Credentials, CredentialsError, load_credentials
from grove_operator.runtime.leader_election import LeaderElector
from grove_operator.runtime.servers import ListenError, serve_health, serve_metrics, serve_profiling
from grove_operator.runtime.tuning import tune_process

_log = structlog.get_logger()

_NAME = "grove-operator"
_DRAIN_SECONDS = 5
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class _Exit(IntEnum):
    """The Go operator's exit codes, on which alerts and scripts may rely."""

    USAGE_OR_CREDENTIALS = 1
    CONFIGURATION = 2
    LISTENERS = 4
    FATAL = 6
    NVLINK_PREFLIGHT = 7


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(_Exit.USAGE_OR_CREDENTIALS, f"{self.prog}: {message}\n")


def main() -> None:
    flags = _parse_flags()
    if flags.version:
        print(f"{_NAME} {version(_NAME)} (Python {platform.python_version()}, {sys.platform})")
        return
    # Start-up can hang in a kubeconfig's exec plugin. There is no work to finish yet, so a signal exits at once.
    for stop in _STOP_SIGNALS:
        signal.signal(stop, lambda number, frame: sys.exit(0))

    try:
        config = load_configuration(flags.config)
    except ConfigurationError as error:
        print(f"{_NAME}: {error}", file=sys.stderr)
        sys.exit(_Exit.CONFIGURATION)
    configure_logs(level=config.log_level, text=config.log_format == "text")

    try:
        credentials = load_credentials()
        tune_process()
        uvloop.run(_serve(config, credentials))
    except CredentialsError as error:
        _log.error("cannot start", error=str(error))
        sys.exit(_Exit.USAGE_OR_CREDENTIALS)
    except ListenError as error:
        _log.error("cannot start", error=str(error))
        sys.exit(_Exit.LISTENERS)
    except PreflightError as error:
        _log.error("cannot start", error=str(error))
        sys.exit(_Exit.NVLINK_PREFLIGHT)
    except Exception:
        _log.exception("stopping after a fatal error")
        sys.exit(_Exit.FATAL)


def _parse_flags() -> argparse.Namespace:
    parser = _Parser(
        prog=_NAME,
        description="Turns PodCliqueSets into gangs of pods.",
        epilog="The cluster is the one in $KUBECONFIG, else the pod's own, else the one in ~/.kube/config.",
        allow_abbrev=False,
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--config", type=Path, metavar="FILE", help="run with this OperatorConfiguration")
    action.add_argument("-v", "--version", action="store_true", help="print the version and exit")
    parser.add_argument("ignored", nargs="*", help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


async def _serve(config: OperatorConfiguration, credentials: Credentials) -> None:
    """Serves the probes, and runs the controller while this process is the leader, until a signal stops it."""
    stopping = asyncio.Event()
    for stop in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
    limits, server, debugging = config.runtime_client_connection, config.server, config.debugging
    manager: Manager | None = None

    async def lead() -> None:
        """Runs a new manager with empty caches, because another leader may have changed anything meanwhile."""
        nonlocal manager
        if stopping.is_set():
            return
        manager = Manager(client, config, credentials.namespace)
        try:
            await manager.run()
        finally:
            manager = None

    async with Client(credentials, name=_NAME, qps=limits.qps, burst=limits.burst) as client:
        await check_nvlink(client, config)
    async with (
        serve_health(server.health_probes.bind_address, server.health_probes.port),
        serve_metrics(server.metrics.bind_address, server.metrics.port),
        serve_profiling(debugging.pprof_bind_host, debugging.pprof_bind_port)
        if debugging.enable_profiling
        else nullcontext(),
        Client(credentials, name=_NAME, qps=limits.qps, burst=limits.burst) as client,
        asyncio.TaskGroup() as tasks,
    ):
        _log.info("started", version=version(_NAME), server=credentials.server)
        if config.leader_election.enabled:
            elector = _leader_elector(client, config, credentials.namespace)
            client.may_write = elector.is_leader
            work = tasks.create_task(elector.run(lead))
        else:
            work = tasks.create_task(lead())
        await stopping.wait()
        _log.info("stopping")
        # The Lease is still renewed meanwhile, and released only after the work has been cancelled.
        if manager is not None:
            await manager.drain(_DRAIN_SECONDS)
        work.cancel()


def _leader_elector(client: Client, config: OperatorConfiguration, own_namespace: str) -> LeaderElector:
    settings = config.leader_election
    return LeaderElector(
        client,
        namespace=settings.resource_namespace or own_namespace,
        name=settings.resource_name,
        lease_duration=parse_duration(settings.lease_duration),
        renew_deadline=parse_duration(settings.renew_deadline),
        retry_period=parse_duration(settings.retry_period),
    )
