"""One seed: fill a cluster, draw events for a time, give the sets room, and wait until all is at rest."""

import math
import re
import shutil
import threading
import time
import traceback
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from itertools import chain, count
from random import Random

import yaml

from chaos.faults import FAULTS
from chaos.operators import arena
from harness.cluster import running
from harness.waiting import eventually
from soak import batch, edits, failures, outages, tenants
from soak.day import Day
from soak.engines import Engines
from soak.judge.convergence import QUIET, differences
from soak.judge.objects import GPU, gpus_in
from soak.judge.state import State
from soak.metrics import serving_metrics
from soak.recorder import Recorder

EVENTS = {each.__name__: each for each in (*edits.EVENTS, *failures.EVENTS, *FAULTS)}
_SECONDS_BETWEEN_EVENTS = 4
_OUTAGE_EVERY = 9
"""One event in this many is a fault of `make chaos`. With more, the operator would seldom be expected to act."""
_SETTLING_SECONDS = 300
_SLOW_ANSWER_SECONDS = 0.5
_RESCALED = re.compile(
    r'^I(\d{4} \S+) .*"Successfully rescaled" .*HPA="(.+?)" .*desiredReplicas=(\d+)', re.MULTILINE
)


def run(seed, seconds, names, folder, variables):
    """Records a day into `folder`, and returns what went wrong in the events themselves.

    Only the events with these `names` are drawn. The operator runs with the environment `variables`.
    """
    with ExitStack() as stack:
        cluster = stack.enter_context(running(grove=True, nodes=tenants.NODES, start_delay=1))
        _use_default_configuration(cluster)
        proxy, operators = stack.enter_context(arena(cluster, election={}, variables=variables))
        recorder = stack.enter_context(closing(Recorder(cluster.sandbox.api(), folder / "history.jsonl")))
        stack.callback(shutil.copytree, cluster.sandbox.state.logs, folder, dirs_exist_ok=True)
        day = Day(cluster, recorder, Engines(cluster, recorder, seed), tenants.sets(Random(seed)))
        stack.enter_context(serving_metrics(cluster, day.traffic))
        jobs, errors = batch.Batch(cluster, recorder, Random(seed)), []
        _repeat(stack, day.engines.step, 0.15, errors)
        _repeat(stack, jobs.step, 0.3, errors)
        _repeat(stack, lambda: _note_starvation(day), 0.5, errors)
        _fill(day, jobs)

        recorder.note("began")
        trial = outages.Outages(day, proxy, operators)
        threads = _draw(day, trial, seed, seconds, names, errors)
        recorder.note("calmed")
        day.is_over.set()
        for thread in threads:
            thread.join()
        jobs.is_open = False
        _settle(day)
        note_rescales(recorder, cluster.sandbox.state.log("controller-manager").read_text())
        if not trial.operator.is_running():
            errors.append("the operator has exited")
        return errors


def _use_default_configuration(cluster):
    """Leaves only the ports that the sandbox has chosen."""
    config = yaml.safe_load(cluster.config.read_text())
    cluster.config.write_text(yaml.safe_dump({key: config[key] for key in ("apiVersion", "kind", "server")}))
    cluster.stop("webhook")
    cluster.start("webhook")


def _note_starvation(day):
    """Notes an outage if the API server is slow to answer. On a machine that is short of CPU, nothing acts in time."""
    since = time.time()
    day.request("GET", "/api/v1/namespaces/default")
    if time.time() - since > _SLOW_ANSWER_SECONDS:
        day.recorder.note("outage", since=since)


def _start(errors, work, *arguments):
    def guarded():
        try:
            work(*arguments)
        except Exception:
            errors.append(f"{work.__name__} failed:\n{traceback.format_exc()}")

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread


def _repeat(stack, step, seconds, errors):
    stopped = threading.Event()

    def repeat():
        while not stopped.wait(seconds):
            step()

    stack.callback(_start(errors, repeat).join)
    stack.callback(stopped.set)


def _present(day):
    state = State()
    for found in day.recorder.all():
        state.apply("ADDED", found)
    return state


def _fill(day, jobs):
    for name, value in tenants.PRIORITIES.items():
        day.request(
            "POST", "/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": name}, "value": value}
        )
    for name in (*tenants.QUOTAS, batch.NAMESPACE, outages.NAMESPACE):
        day.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    for name, gpus in tenants.QUOTAS.items():
        quota = {"metadata": {"name": "gpus"}, "spec": {"hard": {f"requests.{GPU}": str(gpus)}}}
        day.request("POST", f"/api/v1/namespaces/{name}/resourcequotas", quota)
    day.until(
        lambda: sum(bool(each["status"].get("used")) for each in day.recorder.all("ResourceQuota")) == 3
    )
    for key, manifest in day.manifests.items():
        day.request("POST", day.path(key).rpartition("/")[0], manifest)

    def is_at_rest():
        assert len(day.recorder.all("PodCliqueSet")) == len(day.manifests)
        assert not (found := differences(_present(day))), found

    day.until(is_at_rest)
    jobs.is_open = True
    day.until(lambda: _present(day).fill() >= 0.95)


def _shuffled_again_and_again(random, events):
    return chain.from_iterable(random.sample(events, len(events)) for _ in count())


def _draw(day, trial, seed, seconds, names, errors):
    """Starts each event in a thread of its own. None is drawn again before all of its sort have been."""
    random, threads, deadline = Random(seed), [], time.monotonic() + seconds
    faults = [trial.event(EVENTS[name]) for name in names if EVENTS[name] in FAULTS]
    others = [EVENTS[name] for name in names if EVENTS[name] not in FAULTS]
    decks = [_shuffled_again_and_again(random, events) for events in (others or faults, faults or others)]
    for number in count(1):
        if time.monotonic() >= deadline:
            break
        event = next(decks[number % _OUTAGE_EVERY == 0])
        day.recorder.note("event", name=event.__name__)
        threads.append(_start(errors, event, day, Random(f"{seed} {number}")))
        day.wait(min(random.expovariate(1 / _SECONDS_BETWEEN_EVENTS), deadline - time.monotonic()))
    return threads


def _give_room(day):
    """Raises the quotas and adds nodes, so that every set can have what it asks for and one surge unit a role."""
    state, total = _present(day), 0
    for namespace in tenants.QUOTAS:
        gpus = sum(_demand(pcs, roles) for key, pcs, roles in state.live_sets() if key.startswith(namespace))
        hard = {f"requests.{GPU}": str(max(gpus, tenants.QUOTAS[namespace]))}
        day.request("PATCH", f"/api/v1/namespaces/{namespace}/resourcequotas/gpus", {"spec": {"hard": hard}})
        total += gpus
    for _ in range(math.ceil(total / tenants.GPUS_PER_NODE) + 1 - len(state.nodes)):
        failures.add_node(day)


def _demand(pcs, live_roles):
    gpus = 0
    for role, cliques in tenants.roles_of(pcs):
        counts = tenants.counts_of(role)
        most = (counts.get("scaleConfig") or counts.get("autoScalingConfig") or {}).get("maxReplicas", 0)
        size = max(most, counts["replicas"], *(each.size for each in live_roles if each.name == role["name"]))
        each = sum(
            gpus_in(c["spec"]["podSpec"]) * (c["spec"]["replicas"] if c is not role else 1) for c in cliques
        )
        # An edit may have made the units smaller, and the old ones stay until a surge unit serves.
        units = (unit for live in live_roles if live.name == role["name"] for unit in live.units.values())
        gpus += (size + 1) * max([each, *(sum(pod.gpus for pod in unit.pods) for unit in units)])
    return gpus * pcs["spec"]["replicas"]


def _settle(day):
    """Waits until the sets have converged and the operator is silent, or the time is up. The judge says which."""

    def writes():
        for each in day.cluster.operator_requests():
            if each["verb"] not in ("get", "list") and "/leases" not in each["requestURI"]:
                at = datetime.fromisoformat(each["requestReceivedTimestamp"]).timestamp()
                code = each.get("responseStatus", {}).get("code")
                yield at, f"{each['verb']} {each['requestURI'].partition('?')[0]} {code}"

    def is_at_rest():
        return max(at for at, _ in writes()) < time.time() - QUIET - 1 and not differences(_present(day))

    edits.mend(day)
    _give_room(day)
    with suppress(AssertionError):
        eventually(is_at_rest, timeout=_SETTLING_SECONDS)
    day.recorder.note("ended")
    for at, request in writes():
        day.recorder.note("write", at=at, request=request)


def note_rescales(recorder, log):
    """Notes each size that an autoscaler has set, from the controller manager's log.

    An autoscaler's status does not show them all: it scales first, and does not retry a status write that conflicts.
    """
    now = datetime.now().astimezone()
    for stamp, role, replicas in _RESCALED.findall(log):
        year = now.year - (stamp[:4] > f"{now:%m%d}")  # The log has local times without a year.
        at = datetime.strptime(f"{year}{stamp}", "%Y%m%d %H:%M:%S.%f").astimezone().timestamp()
        recorder.note("autoscaled", at=at, role=role, replicas=int(replicas))
