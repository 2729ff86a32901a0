"""The manual's task pages work on the sandbox, with their own manifests and commands."""

import pytest

from harness.cluster import running
from harness.manual import TASKS, Reader, blocks, matches
from harness.third_party import HTTP_ROUTES, install
from harness.waiting import eventually
from harness.workloads import CHILD_KINDS, Workloads, image_of, is_active, name_of

pytestmark = pytest.mark.slow

# These have tests of their own, or nothing that a sandbox can run.
OTHERS = {"canary", "install", "move-from-leaderworkerset", "test-your-automation", "troubleshooting"}
PAGES = sorted({page.stem for page in TASKS.glob("*.md")} - OTHERS)
OLD, NEW = "registry.k8s.io/pause:3.9", "registry.k8s.io/pause:3.10"


@pytest.fixture(scope="module")
def sandbox():
    """With the nodes and the features that `grove sandbox up` gives."""
    with running(grove=True, nodes=16, gang_scheduling=True) as whole:
        yield whole


@pytest.fixture
def user(sandbox):
    workloads = Workloads(sandbox, "default")
    yield workloads
    sandbox.request("DELETE", workloads.path("pcs"))
    # The next page counts on every GPU, and may use the same names.
    kinds, of_a_set = (*CHILD_KINDS, "pdb"), "app.kubernetes.io/part-of"
    eventually(lambda: not workloads.all("pcs"), timeout=120)
    eventually(lambda: not any(workloads.all(kind, of_a_set) for kind in kinds), timeout=120)


@pytest.fixture
def reader(sandbox, user, tmp_path):
    reader = Reader(sandbox, tmp_path)
    reader.save_files("deploy")
    return reader


@pytest.mark.parametrize("page", PAGES)
def test_a_task_can_be_followed(reader, page):
    assert "sh" in dict(blocks(page))
    reader.save_files(page)
    reader.follow(blocks(page))


def test_each_route_of_the_canary_leads_to_its_revision(sandbox, user, reader):
    def routes():
        images = {name_of(pod): image_of(pod) for pod in user.all("pod") if is_active(pod)}
        route = sandbox.request(
            "GET", "/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes/llama"
        )
        return {
            each["weight"]: [
                images.get(pod)
                for pod, entry in user.endpoints(each["name"]).items()
                if entry["conditions"]["ready"]
            ]
            for each in route["spec"]["rules"][0]["backendRefs"]
            if each["weight"]
        }

    *steps, _abort = blocks("canary")
    route = [language for language, _ in steps].index("bash")
    reader.follow(steps[:route])
    # Only now, because the steps before must work without the Gateway API.
    install(sandbox, HTTP_ROUTES)
    reader.follow([steps[route]], ["bash"])
    eventually(lambda: routes() == {90: [OLD] * 3, 10: [NEW]})
    reader.follow(steps[route + 1 :], ["sh", "bash"])
    eventually(lambda: routes() == {100: [NEW] * 4})


def test_the_canary_can_be_aborted(user, reader):
    steps = blocks("canary")
    reader.follow(steps[: [language for language, _ in steps].index("bash")])
    reader.follow(steps[-1:], ["bash"])
    eventually(lambda: {image_of(pod) for pod in user.all("pod") if is_active(pod)} == {OLD})


@pytest.mark.parametrize(
    ("printed", "is_shown"),
    [("a-x1   1\nb 2\n", True), ("a-x1 1\nb 3\n", False), ("a-x1 1\nb 2\nc 3\n", False), ("", False)],
)
def test_output_must_be_what_the_page_shows(printed, is_shown):
    assert matches("a-... 1\nb 2\n", printed) is is_shown
