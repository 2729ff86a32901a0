"""Another's ServiceAccount, Role, RoleBinding or Secret of the same name never blocks a start order."""

from harness.waiting import eventually
from harness.workloads import clique, name_of, uid_of

IN_ORDER = {"cliqueStartupType": "CliqueStartupTypeInOrder"}
ROLE = "grove.io:pcs:app"


def only(user, kind):
    (name,) = eventually(lambda: user.names(kind))
    return user.get(kind, name)


def grants_only_through_its_own(user):
    account, role, binding, secret = (only(user, kind) for kind in ("sa", "role", "rolebinding", "secret"))
    assert binding["roleRef"]["name"] == name_of(role)
    assert [subject["name"] for subject in binding["subjects"]] == [name_of(account)]
    assert secret["metadata"]["annotations"].get("kubernetes.io/service-account.uid") == uid_of(account)


def waiter_starts_again(user):
    pod = user.pods()["app-0-b-0"]
    user.delete("pod", name_of(pod))
    volumes = user.replacement(pod)["spec"]["volumes"]
    assert [v["secret"]["secretName"] for v in volumes if "secret" in v] == [name_of(only(user, "secret"))]


def test_taken_names_are_left_alone_and_ours_stay_once_they_are_free(user):
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": ROLE}
    theirs = {
        "sa": user.create("sa", {"metadata": {"name": "app"}}),
        "secret": user.create("secret", {"metadata": {"name": "app-ic-sat"}}),
        "role": user.create("role", {"metadata": {"name": ROLE}}),
        "rolebinding": user.create("rolebinding", {"metadata": {"name": ROLE}, "roleRef": reference}),
    }
    with user.recording() as moments:
        user.run(clique("a", pod={"serviceAccountName": "app"}), clique("b"), **IN_ORDER)
    assert not any(moment.status("pcs", "app").get("lastErrors") for moment in moments)
    grants_only_through_its_own(user)
    ours = {kind: only(user, kind) for kind in theirs}

    for kind, found in theirs.items():
        assert user.get(kind, name_of(found)) == found
        user.delete(kind, name_of(found))
    user.delete("secret", name_of(ours["secret"]))
    waiter_starts_again(user)
    assert {kind: user.names(kind) for kind in ours} == {kind: {name_of(ours[kind])} for kind in ours}


def test_an_account_and_a_role_that_become_anothers_are_granted_nothing(user):
    user.run(clique("a"), clique("b"), **IN_ORDER)
    pods = user.pod_uids()
    for kind, name in ("sa", "app"), ("role", ROLE):
        taken = user.patch(kind, name, {"metadata": {"labels": None, "ownerReferences": None}})
        eventually(lambda: grants_only_through_its_own(user))
        assert user.get(kind, name) == taken
    assert user.pod_uids() == pods
    waiter_starts_again(user)
