"""An object that the operator cannot read affects only the sets that use it, and their status says so."""

import json

from harness.third_party import Tenant
from harness.waiting import eventually
from harness.workloads import clique

PARAMETERS = {
    "deep": '{"a":' + "[" * 1100 + "]" * 1100 + "}",
    "surrogate": r'{"a":"\ud800"}',
}


def test_odd_claim_templates_stop_neither_a_list_nor_a_watch(cluster, namespace, tmp_path):
    user = Tenant(cluster, namespace)

    def add_template(name, parameters):
        devices = {
            "requests": [{"name": "device", "exactly": {"deviceClassName": "gpu"}}],
            "config": [{"opaque": {"driver": "example.com", "parameters": "@"}}],
        }
        head = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate"}
        body = json.dumps(head | {"metadata": {"name": name}, "spec": {"spec": {"devices": devices}}})
        (tmp_path / name).write_text(body.replace('"@"', parameters))
        cluster.kubectl("create", "--raw", user.path("template"), "-f", tmp_path / name)

    def use(name):
        user.submit(clique("a"), name=name, resourceSharing=[{"name": name, "scope": "AllReplicas"}])

    def errors(name):
        return [error["description"] for error in user.status("pcs", name).get("lastErrors", ())]

    try:
        for moment in "listed", "watched":
            for name in "deep", "surrogate":
                add_template(f"{name}-{moment}", PARAMETERS[name])
            add_template(moment, "{}")
            use(moment)
            eventually(lambda moment=moment: user.pods(f"{moment}-0-a"))
        use("later")
        eventually(lambda: "does not exist" in str(errors("later")))
        add_template("later", PARAMETERS["deep"])
        eventually(lambda: f"{namespace}/later cannot be read (spec is nested" in str(errors("later")))
        cluster.kubectl("delete", "--raw", user.path("template", "later"))
        add_template("later", PARAMETERS["surrogate"])
        eventually(lambda: user.pods("later-0-a") and not errors("later"))
    finally:
        cluster.kubectl("delete", "--raw", user.path("template"))
    assert "cannot apply what the server sent" not in cluster.log("operator")
