"""The project's tasks. They run in `.venv`, which `make setup` builds; `make TASK` is the usual way in."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["test"]
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# The tests start hundreds of processes, and each would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

PACKAGES = sorted(Path("packages").iterdir())
ENVIRONMENTS = Path(".nox")
NEWEST_PYTHON = "3.15"
CLIENT_TESTS = (
    "packages/grove-api/tests",
    "packages/grove-scheduler-api/tests",
    "packages/grove-cli/tests",
    "tests/test_old_authorities.py",
)
CORE_TESTS = (
    "packages/grove-api/tests/test_crds.py",
    "packages/grove-operator/tests/test_install_crds.py",
    "packages/grove-webhook/tests/test_in_cluster.py",
    "tests/chart/test_rendering.py",
    "tests/gangs/test_all_or_nothing.py",
    "tests/gangs/test_full_cluster.py",
    "tests/operator/test_disruption_budgets.py",
    "tests/operator/test_objects.py",
    "tests/operator/test_rank_recovery.py",
    "tests/operator/test_readiness_gate.py",
    "tests/operator/test_start_order.py",
    "tests/operator/test_updates.py",
)


@nox.session
def demo(session: nox.Session) -> None:
    """Start the sandbox, apply the sample, and watch it turn ready."""
    from grovectl.sandbox_state import State

    # Named outright, so that the demo can never reach a cluster of the user's.
    sandbox = f"--kubeconfig={State().kubeconfig}"
    session.run("grove", "sandbox", "up")
    session.run("grove", "apply", "-f", "samples/disaggregated.yaml", "--force-conflicts", sandbox)
    session.run("grove", "tree", "llm", "--until-ready", "--timeout=2m", sandbox)
    print("""
The sample is ready, and the sandbox keeps running. Try next:

Point this shell at the sandbox
  source .venv/bin/activate && eval "$(grove sandbox env)"
Add a decode instance, as a gang of its own
  kubectl scale pcsg llm-0-decode --replicas=2
Delete the frontend's pods, and see them replaced
  kubectl delete pod -l grove.io/podclique=llm-0-frontend
  grove tree --watch
Stop the sandbox
  grove sandbox down
""")


@nox.session
def lint(session: nox.Session) -> None:
    """Style, types and import layers."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session(name="format")
def reformat(session: nox.Session) -> None:
    """Fix what ruff can fix."""
    session.run("ruff", "check", "--fix-only")
    session.run("ruff", "format")


@nox.session
def test(session: nox.Session) -> None:
    """Lint, then the tests, in parallel. `--cov` adds coverage, and `-n0` runs them one by one."""
    lint(session)
    _run_in_parallel(session, "not slow")


@nox.session(name="test-slow")
def test_slow(session: nox.Session) -> None:
    """The seeded simulations, and the tests that take long, restart processes or need a sandbox of their own."""
    _run_in_parallel(session, "slow")


def _run_in_parallel(
    session: nox.Session, marks: str, paths: Sequence[str] = (), pytest: str | Path = "pytest"
) -> None:
    # One more than the cores, since tests also wait. Each has its own sandboxes, of about 1 GiB apiece.
    workers = min((os.cpu_count() or 1) + 1, 6)
    # tests/harness/parallel.py makes the groups and orders them.
    sharing = (f"--numprocesses={workers}", "--dist=loadgroup", "--no-loadscope-reorder")
    # As the default paths, these give way to any that the user names.
    chosen = [f"--override-ini=testpaths={' '.join(paths)}"] if paths else []
    session.run(pytest, *sharing, *chosen, "-m", marks, *session.posargs)


@nox.session(name="test-cluster")
def test_cluster(session: nox.Session) -> None:
    """Build the images, and test them and the chart on a real kubelet. Needs root."""
    session.run("python", "-m", "cluster", *session.posargs, env={"PYTHONPATH": "tests"})


@nox.session(name="test-install")
def test_install(session: nox.Session) -> None:
    """Install with pip alone, from a release's wheels and from git, and run the demo on each."""
    options = ("--override-ini=testpaths=tests/install", "--timeout=1200")
    session.run("pytest", *options, *session.posargs, env={"GROVE_TEST_INSTALL": "1"})


@nox.session(name="test-newest-python")
def test_newest_python(session: nox.Session) -> None:
    """Test the API packages, the CLI and every TLS client on the newest Python, which conda-forge supplies."""
    session.run("python", "tools/fetch_python.py", NEWEST_PYTHON, ENVIRONMENTS / f"python-{NEWEST_PYTHON}")
    python = ENVIRONMENTS / f"python-{NEWEST_PYTHON}" / "bin" / "python"
    _test_clients(session, python, "--constraint=constraints.txt")


@nox.session(name="test-lowest")
def test_lowest(session: nox.Session) -> None:
    """Test the API packages, the CLI and every TLS client with the lowest versions that the packages declare."""
    ENVIRONMENTS.mkdir(exist_ok=True)
    lowest = ENVIRONMENTS / "lowest.txt"
    lowest.write_text("\n".join(_lower_bounds()))
    _test_clients(session, Path(sys.executable), f"--constraint={lowest}")


def _lower_bounds() -> list[str]:
    """Return each declared `>=` as an `==`. Packages that disagree on a bound make the install fail."""
    projects = [nox.project.load_toml(package / "pyproject.toml")["project"] for package in PACKAGES]
    declared = [
        requirement
        for project in projects
        for group in (project["dependencies"], *project.get("optional-dependencies", {}).values())
        for requirement in group
    ]
    return sorted({each.replace(">=", "==") for each in declared if ">=" in each})


def _test_clients(session: nox.Session, python: Path, constraint: str) -> None:
    """Build an environment of the session's own on `python`, and run the tests of `CLIENT_TESTS` in it."""
    folder = ENVIRONMENTS / session.name
    session.run("uv", "venv", "--quiet", "--clear", f"--python={python}", folder)
    session.run(
        *("uv", "pip", "install", "--quiet", f"--python={folder}", constraint, "--group=test"),
        *(f"--editable={package}" for package in PACKAGES),
    )
    # The generated files are those of the pinned tools, and `make test` checks them.
    session.env["PYTEST_ADDOPTS"] = "--deselect=packages/grove-api/tests/test_crds.py::test_generated_files"
    _run_in_parallel(session, "not slow", CLIENT_TESTS, folder / "bin" / "pytest")


@nox.session(name="test-oldest-kubernetes")
def test_oldest_kubernetes(session: nox.Session) -> None:
    """Run the core tests on the control plane of the oldest Kubernetes that Grove supports."""
    from grovectl.installation import OLDEST_KUBERNETES

    session.env["GROVE_TEST_KUBERNETES"] = OLDEST_KUBERNETES
    _run_in_parallel(session, "", CORE_TESTS)


@nox.session(name="test-schedulers")
def test_schedulers(session: nox.Session) -> None:
    """Test against the real KAI, Volcano and Kueue, whose programs and CRDs are in the folder `SCHEDULERS`."""
    folder = os.environ.get("SCHEDULERS", "")
    if not (folder and Path(folder).is_dir()):
        session.error("name the folder with the schedulers: make test-schedulers SCHEDULERS=DIR")
    options = ("--override-ini=testpaths=tests/schedulers",)
    session.run("pytest", *options, *session.posargs, env={"GROVE_SCHEDULERS": folder})


@nox.session
def simulate(session: nox.Session) -> None:
    """Run the simulator with fresh random seeds, and print those that fail."""
    session.run("python", "-m", "simulation", *session.posargs, env={"PYTHONPATH": "tests"})


@nox.session
def chaos(session: nox.Session) -> None:
    """Strike the operator with seeded faults on a real control plane."""
    session.run("python", "-m", "chaos", *session.posargs, env={"PYTHONPATH": "tests"})


@nox.session
def soak(session: nox.Session) -> None:
    """Put the operator through seeded days on a full, shared cluster, and judge each from outside."""
    session.run("python", "-m", "soak", *session.posargs, env={"PYTHONPATH": "tests"})


@nox.session
def bench(session: nox.Session) -> None:
    """Time the operator on four shapes of workload, beside a StatefulSet."""
    session.run("python", "benchmarks/shapes.py", *session.posargs)


@nox.session(name="bench-fairness")
def bench_fairness(session: nox.Session) -> None:
    """Time the return of a small set's lost pods while a large set is created."""
    session.run("python", "benchmarks/fairness.py", *session.posargs)


@nox.session(name="bench-churn")
def bench_churn(session: nox.Session) -> None:
    """Follow the memory through 20 minutes of sets that come, change and go."""
    session.run("python", "benchmarks/churn.py", *session.posargs)


@nox.session(name="bench-admission")
def bench_admission(session: nox.Session) -> None:
    """Time the admission of a set of 10 cliques."""
    session.run("python", "benchmarks/admission.py", *session.posargs)


@nox.session(name="bench-cli")
def bench_cli(session: nox.Session) -> None:
    """Time `grove --help`, and `grove tree` on 10,000 pods."""
    session.run("python", "benchmarks/cli.py", *session.posargs)


@nox.session(name="bench-memory")
def bench_memory(session: nox.Session) -> None:
    """Measure the operator's memory beside 50,000 pods of other workloads."""
    session.run("python", "benchmarks/other_pods.py", *session.posargs)


@nox.session(name="bench-placement")
def bench_placement(session: nox.Session) -> None:
    """Time the fit of 256 pods to 5,000 nodes."""
    session.run("python", "benchmarks/placement.py", *session.posargs)


@nox.session(name="bench-waiting")
def bench_waiting(session: nox.Session) -> None:
    """Measure what 1,000 waiting gangs cost the operator."""
    session.run("python", "benchmarks/waiting_gangs.py", *session.posargs)


@nox.session
def generate(session: nox.Session) -> None:
    """Rewrite the CRDs and the generated references."""
    session.run("python", "tools/generate.py")


@nox.session
def build(session: nox.Session) -> None:
    """The six wheels and their source archives, into dist/."""
    session.run("uv", "build", "--all-packages")


@nox.session
def release(session: nox.Session) -> None:
    """The wheels, the packaged chart and the licence attributions, into dist/. `--tag` checks a git tag."""
    session.run("python", "tools/release.py", *session.posargs)


@nox.session
def pins(session: nox.Session) -> None:
    """Rewrite constraints.txt. `--upgrade` moves every pin to its newest release."""
    session.run(
        *("uv", "pip", "compile", "--quiet", "--universal", "--python-version=3.11", "--group=dev"),
        *("--no-header", "--no-annotate", "--output-file=constraints.txt"),
        *(f"--no-emit-package={name}" for name in nox.project.load_toml()["tool"]["uv"]["sources"]),
        *(package / "pyproject.toml" for package in PACKAGES),
        *session.posargs,
    )
