"""Client programs pass `mypy --strict` against the installed wheels, with no plugin and no configuration."""

import re
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs/reference/python.md"

# --strict reports an ignore that is not needed, so each of them asserts an error.
TYPES = """
from typing import Any, assert_type

from kubernetes.client import V1Container, V1PodSpec

import grove_api
from grove_api import AsyncGroveClient, GroveClient, PodClique, PodCliqueSet, PodCliqueSpec, WatchEvent
from grove_api.discovery import this_pod
from grove_scheduler_api import PodGang, pod_gangs

spec = PodCliqueSpec(role_name="a", replicas=1, pod_spec={"containers": [{"name": "a"}]})
spec = PodCliqueSpec(role_name="a", replicas=1, pod_spec=V1PodSpec(containers=[V1Container(name="a")]))
spec.pod_spec = V1PodSpec(containers=[])
assert_type(spec.pod_spec, dict[str, Any])
PodCliqueSpec(role_name="a", replicas=1, pod_spec="a")  # type: ignore[arg-type]
PodCliqueSpec(role_name="a", replicas=1)  # type: ignore[call-arg]
grove_api.GroveKlient  # type: ignore[attr-defined]
assert_type(this_pod().world({"a": 1}).peers, tuple[str, ...])


def blocking(grove: GroveClient, clique: PodClique) -> None:
    assert_type(grove.pod_clique_sets.wait_available("a"), PodCliqueSet)
    assert_type(next(pod_gangs(grove).watch()), WatchEvent[PodGang])
    assert_type(next(grove.stream("/a")), bytes)
    grove.pod_clique_sets.apply(clique)  # type: ignore[arg-type]


async def awaiting(grove: AsyncGroveClient) -> None:
    assert_type(await pod_gangs(grove).list(), list[PodGang])
    assert_type(await anext(grove.pod_cliques.watch()), WatchEvent[PodClique])
    assert_type(await anext(grove.watch("/a")), WatchEvent[dict[str, Any]])
"""


def test_client_programs_pass_mypy_strict(shell, dist, tmp_path):
    shell(f"pip install --no-compile {dist}/grove_api-*.whl {dist}/grove_scheduler_api-*.whl")
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join(examples))
    (tmp_path / "typed.py").write_text(TYPES)
    report = shell(
        f"{sys.executable} -m mypy --strict --config-file= --python-executable=venv/bin/python manual.py typed.py"
    )
    assert "no issues found in 2 source files" in report
