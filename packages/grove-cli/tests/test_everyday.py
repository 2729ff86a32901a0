"""`get`, `describe`, `scale`, `delete`, completion, and kubectl's habits."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading

import pytest
import yaml

from grove_api import GroveClient, kinds
from grovectl import binaries
from grovectl.cluster import Cluster, Query
from grovectl.commands.delete import delete_by_uid
from grovectl.commands.tree import folding, printing
from grovectl.commands.tree.rows import Row
from grovectl.errors import CommandError
from grovectl.informer import Informer
from harness.waiting import eventually


def manifest(name, **metadata):
    spec = {"roleName": "a", "replicas": 2, "podSpec": {"containers": [{"name": "a", "image": "a"}]}}
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": name, **metadata},
        "spec": {"replicas": 1, "template": {"cliques": [{"name": "a", "spec": spec}]}},
    }


def runner(grove, plane, namespace):
    """With the cluster's flags before the command's name."""

    def run(line, code=0, stdin=""):
        outcome = grove("--kubeconfig", plane.kubeconfig, f"-n={namespace}", *shlex.split(line), stdin=stdin)
        assert outcome.code == code, outcome
        return outcome

    return run


@pytest.fixture
def sets(scratch):
    return kinds.SET.path(scratch)


@pytest.fixture
def run(grove, control_plane, scratch, sets):
    """Where there is no operator, and the sets `one` and `two`."""
    control_plane.request("POST", sets, manifest("one", labels={"team": scratch}))
    control_plane.request("POST", sets, manifest("two"))
    return runner(grove, control_plane, scratch)


@pytest.fixture
def client(grove, control_plane):
    with GroveClient(control_plane.kubeconfig) as connected:
        yield connected


def left(run):
    return [line.partition("/")[2] for line in run("get -o name").out.split()]


def test_a_set_from_apply_to_delete(grove, cluster, namespace):
    run = runner(grove, cluster, namespace)
    run("apply -f -", stdin=json.dumps(manifest("app")))
    run("wait app --timeout=60s")
    for part in ("pclq/app-0-a", "pg app-0", "pods --all", "pcs/app --for=condition=available"):
        assert " is available" in run(f"wait {part} --timeout=60s").out
    assert run("scale pclq app-0-a --replicas=3").out == "podclique.grove.io/app-0-a scaled from 2 to 3\n"
    assert "clique app-0-a  3/3 ready" in run("tree pg/app-0 --until-ready --timeout=60s").out
    everything = run("get all -o wide").out
    assert everything.count("\npod/app-0-a-") == 3
    assert "\npodgang.scheduler.grove.io/app-0   Running" in everything
    assert run("describe all").out.count("\nEvents:") == 6
    assert "the PodCliqueSet app will make a new one" in run("delete pclq/app-0-a --dry-run").err
    assert f"app in namespace {namespace}, with 3 pods" in run("delete pcs app --timeout=60s").err
    assert left(run) == []


def test_get_selects_and_prints_as_kubectl_does(run, scratch):
    head, row = map(
        str.split, run(f"get podcliquesets.grove.io -A -l team={scratch} -o=wide").out.splitlines()
    )
    assert head == ["NAMESPACE", "NAME", "AVAILABLE", "UPDATED", "AGE", "CLIQUES", "IMAGES"]
    assert row[:3] == [scratch, "one", "0/1"]
    assert json.loads(run("get pcs/one -ojson").out)["metadata"]["name"] == "one"
    assert len(yaml.safe_load(run("get pcs -o yaml").out)["items"]) == 2
    partly = run("get pcs typo two -o name", code=1)
    assert partly.out == "podcliqueset.grove.io/two\n"
    assert "no PodCliqueSet typo" in partly.err
    assert run("get pclq").err == f"No PodCliques found in namespace {scratch}.\n"
    assert run(f"tree -A -l team={scratch}").out == f"set {scratch}/one  0/1 available\n"
    assert json.loads(run("tree pcs two -o json").out)[0]["state"] == ["0/1 available"]


def test_describe_shows_only_the_objects_own_events_as_text(run, control_plane, scratch, sets):
    own = control_plane.request("GET", f"{sets}/one")["metadata"]["uid"]
    for name, uid in (("now", own), ("earlier", "another")):
        subject = {"kind": "PodCliqueSet", "namespace": scratch, "name": "one", "uid": uid}
        event = {"metadata": {"name": name}, "involvedObject": subject, "message": f"{name} \x1b[2J[red]"}
        control_plane.request("POST", kinds.EVENT.path(scratch), event)
    described = run("describe one").out
    assert r"now \x1b[2J[red]" in described
    assert "earlier" not in described


def test_the_go_operators_status_is_enough(run, control_plane, sets):
    def report(**status):
        control_plane.request("PATCH", f"{sets}/one/status", {"status": {"observedGeneration": 1, **status}})

    report(availableReplicas=0)
    assert "0 of 1 replicas are available" in run("wait one --timeout=0", code=1).err
    report(availableReplicas=1)
    run("wait one --timeout=0")
    run("tree one --until-ready --timeout=0")
    assert "successfully rolled out" in run("rollout status pcs one --watch=false").out


@pytest.mark.parametrize("end", ["finished", "deleted"])
def test_rollout_status_follows_a_watch(run, control_plane, sets, monkeypatch, end):
    started = {"updateStartedAt": "2026-01-01T00:00:00Z"}
    status = {"observedGeneration": 1, "availableReplicas": 0, "updateProgress": started}
    control_plane.request("PATCH", f"{sets}/one/status", {"status": status})
    ended = {"updateProgress": {"updateEndedAt": "2026-01-01T00:01:00Z"}}
    steps, watch = [ended, {"availableReplicas": 1}], GroveClient.watch

    def watch_and_go_on(client, path, **options):
        """Each step is taken only once a watch has begun."""
        for index, event in enumerate(watch(client, path, **options)):
            if index == 0 and path == sets and end == "deleted":
                control_plane.request("DELETE", f"{sets}/one")
            elif index == 0 and path == sets:
                control_plane.request("PATCH", f"{sets}/one/status", {"status": steps.pop(0)})
            yield event

    monkeypatch.setattr(GroveClient, "watch", watch_and_go_on)
    outcome = run("rollout status one --timeout=30s", code=int(end == "deleted"))
    if end == "deleted":
        assert outcome.err == "error: PodCliqueSet one was deleted\n"
    else:
        assert outcome.out.splitlines() == [
            "Waiting for one: 0 of 1 replicas are updated",
            "Waiting for one: 0 of 1 replicas are available",
            "podcliqueset.grove.io/one successfully rolled out",
        ]


def test_scale_checks_first_and_says_who_will_undo_it(run, control_plane, scratch):
    marked = manifest("one", annotations={"argocd.argoproj.io/tracking-id": "app"})
    assert "managed by Argo CD" in run("apply -f -", stdin=json.dumps(marked)).err
    spec = {"scaleTargetRef": {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueSet", "name": "one"}}
    autoscaler = {"metadata": {"name": "auto"}, "spec": spec | {"maxReplicas": 3}}
    control_plane.request("POST", kinds.HPA.path(scratch), autoscaler)
    said = run("scale one --replicas=5 --dry-run").err
    assert "https://127.0.0.1:" in said
    assert "between 1 and 3 replicas, and will undo this" in said
    assert "managed by Argo CD" in said
    assert "has 1 replicas, not 5" in run("scale one --replicas=0 --current-replicas=5", code=1).err
    assert "warning" not in run("scale two --replicas=2").err
    assert "managed by Argo CD" in run("delete pcs/one --dry-run").err


def test_delete_never_guesses(run, control_plane, scratch):
    for words in (
        "one",
        "pcs",
        "all --all",
        "pcs,pg --all",
        "pcs -l '' -y",
        "pcs one --all",
        "pcs one -n ''",
    ):
        run(f"delete {words}", code=2)
    for words in ("pcs ''", "pcs/", "pcs one typo", "pcs/one two", "pcs --all", "pcs --all --yes=false"):
        run(f"delete {words}", code=1)
    assert run("delete pcs --all --dry-run=server").out.count("deleted (dry run)") == 2
    pod = {"metadata": {"name": "theirs"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    control_plane.request("POST", kinds.POD.path(scratch), pod)
    assert "not one of Grove's" in run("delete pcs/one pod/theirs", code=1).err
    assert "No Pods found" in run("delete pods --all --yes").err
    assert left(run) == ["one", "two"]
    run(f"delete pcs -l team={scratch} --yes")
    assert left(run) == ["two"]


def test_a_slip_does_not_widen_or_move_a_change(run, scratch):
    for words in ("delete pcs --all --dry-run", "scale one --replicas=0", "get", "rollout restart one"):
        assert "'..' is not a valid name or namespace" in run(f"{words} -n ..", code=1).err
    for flag in ("-n", "--context"):
        assert "it is empty" in run(f"scale one --replicas=0 {flag} ''", code=2).err
    run(f"delete pcs -l '' -l team={scratch} --yes", code=2)
    run(f"delete pcs -l team={scratch} -l '!other' --yes")
    assert left(run) == ["two"]


def test_it_runs_as_a_plugin_of_kubectl(run, control_plane, scratch):
    command = [binaries.folder() / "kubectl", "grove", "get", "-oname", "-n", scratch]
    env = os.environ | {"PATH": f"{sys.prefix}/bin", "KUBECONFIG": str(control_plane.kubeconfig)}
    assert subprocess.check_output(command, env=env, text=True) == run("get -o name").out


def test_delete_spares_a_new_object_of_the_same_name(run, client, control_plane, scratch, sets):
    seen = Cluster(client).read(Query(kinds.SET, scratch, "one"))
    control_plane.request("DELETE", f"{sets}/one")
    control_plane.request("POST", sets, manifest("one"))
    with pytest.raises(CommandError, match="replaced meanwhile"):
        delete_by_uid(Cluster(client), seen, dry_run=False, timeout=None)
    assert left(run) == ["one", "two"]


def test_delete_waits_and_names_what_holds_the_object(run, control_plane, sets):
    control_plane.request("PATCH", f"{sets}/one", {"metadata": {"finalizers": ["example.com/hold"]}})
    assert "example.com/hold" in run("delete pcs/one --timeout=0", code=1).err
    run("delete pcs/one --wait=false")
    later = threading.Timer(
        0.2, control_plane.request, ["PATCH", f"{sets}/one", {"metadata": {"finalizers": []}}]
    )
    later.start()
    run("wait one --for=delete --timeout=20s")
    assert left(run) == ["two"]
    later.join()


def test_an_informer_notices_what_went_before_its_watch_began(run, client, control_plane, scratch, sets):
    query = Query(kinds.SET, scratch)
    informer = Informer(Cluster(client), [query])
    control_plane.request("DELETE", f"{sets}/one")
    assert any(
        [each["metadata"]["name"] for each in informer[query]] == ["two"] for _ in informer.changes(20)
    )


def test_wait_needs_no_right_to_watch_and_a_denial_is_one_line(
    run, grove, control_plane, scratch, sets, tmp_path
):
    rule = {"apiGroups": ["grove.io"], "resources": ["podcliquesets"], "verbs": ["get"]}
    control_plane.request("POST", kinds.ROLE.path(scratch), {"metadata": {"name": "get"}, "rules": [rule]})
    binding = {
        "metadata": {"name": "get"},
        "roleRef": {"kind": "Role", "name": "get"},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": scratch}],
    }
    control_plane.request("POST", kinds.ROLE_BINDING.path(scratch), binding)
    token = control_plane.request(
        "POST", kinds.SERVICE_ACCOUNT.path(scratch, "default", "token"), {"spec": {}}
    )
    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": token["status"]["token"]}
    (tmp_path / "config").write_text(json.dumps(config))
    flags = ("--kubeconfig", tmp_path / "config", "-n", scratch)
    eventually(lambda: "you may not list them" in grove("describe", "one", *flags).out)
    (line,) = grove("get", *flags).err.splitlines()
    assert "forbidden" in line
    status = {"status": {"observedGeneration": 1, "availableReplicas": 1}}
    later = threading.Timer(0.3, control_plane.request, ["PATCH", f"{sets}/one/status", status])
    later.start()
    assert grove("wait", "one", "--timeout=20s", *flags).code == 0
    later.join()


@pytest.mark.parametrize("end", ["interrupt", "closed pipe"])
def test_a_watch_prints_changes_and_ends_quietly(run, control_plane, scratch, sets, end):
    command = [sys.executable, "-m", "grovectl", "get", "-w", "--no-headers", "--timeout=60s", "-n", scratch]
    with subprocess.Popen(
        [*command, "--kubeconfig", control_plane.kubeconfig],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert [process.stdout.readline().split()[0] for _ in range(2)] == ["one", "two"]
        control_plane.request("PATCH", f"{sets}/two", {"spec": {"replicas": 4}})
        assert process.stdout.readline().split()[:2] == ["two", "0/4"]
        if end == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            control_plane.request("DELETE", f"{sets}/two")
        assert (process.stderr.read(), process.wait()) == ("", 130 if end == "interrupt" else 1)


def test_completion(run, grove, control_plane, scratch):
    def after(line):
        flags = ("--kubeconfig", control_plane.kubeconfig, "-n", scratch)
        return grove("__complete", *flags, *line.split(" ")).out.split()

    assert after("de") == ["describe", "delete", ":4"]
    assert after("get -o=y") == ["yaml", ":4"]
    assert after("delete pcs one ") == ["two", ":4"]
    assert after("scale pcs/t") == ["pcs/two", ":4"]
    assert after("rollout undo o") == ["one", ":4"]
    assert after("tree pcl") == ["pclq/", ":6"]
    assert after("-n kube-sy") == ["kube-system", ":4"]
    assert after("apply -f ") == [":0"]
    assert grove("__complete", "get", "pcs", "").out == ":4\n"

    script = (
        grove("completion", "bash").out + 'COMP_LINE="grove get -o=j"; COMP_POINT=14; _grove; echo $COMPREPLY'
    )
    path = {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=os.environ | path, text=True) == "json\n"


def test_ten_thousand_pods_fit_a_screen_and_the_broken_one_shows():
    def clique(replica):
        states = ["CrashLoopBackOff" if (replica, index) == (321, 17) else "Ready" for index in range(20)]
        pods = [
            Row("pod", f"p{replica}-{i}", [(s, "")], trouble=s.removeprefix("Ready"))
            for i, s in enumerate(states)
        ]
        return Row("clique", f"c{replica}", children=pods)

    whole = [Row("set", "big", children=[Row("replica", str(i), children=[clique(i)]) for i in range(500)])]
    lines = ["".join(text for text, _ in line) for line in printing.lines(folding.fit(whole, 23))]
    assert len(lines) <= 23
    assert any(line.endswith("pod p321-17  CrashLoopBackOff") for line in lines)
    assert any(line.endswith("... 496 more replicas  pods: 9,920 Ready") for line in lines)
