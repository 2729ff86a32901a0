"""The flags that the commands share."""

import pytest

from grovectl import arguments
from grovectl.main import root_command

CONFIG_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: stray}}"


def commands(group, path=()):
    """Yield every registered command, with the words that name it."""
    for name in group.commands:
        command = group.get_command(None, name)
        if arguments.is_group(command):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


TARGET_FLAGS = [
    pytest.param(path, flag, id=f"{' '.join(path)} {flag}")
    for path, command in commands(root_command())
    for flag in arguments.GLOBAL
    if flag in arguments.options(command)
]


def test_the_walk_reaches_nested_commands():
    paths = {" ".join(each.values[0]) for each in TARGET_FLAGS}
    assert {"uninstall", "validate", "rollout undo", "migrate topology", "sandbox fail"} <= paths


@pytest.mark.parametrize(("path", "flag"), TARGET_FLAGS)
def test_every_command_refuses_an_empty_target(grove, path, flag):
    name = "--namespace" if flag == "-n" else flag
    for words in ((*path, flag, ""), (*path, f"{flag}="), (*path, flag, " "), (flag, "", *path)):
        outcome = grove(*words)
        assert outcome.code == 2, words
        assert f"Invalid value for {name}: it is empty: give it a value" in outcome.err, words


def test_an_empty_context_does_not_mean_the_current_cluster(grove, control_plane, scratch, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(control_plane.kubeconfig))
    outcome = grove("apply", "-f", "-", "-n", scratch, "--context", "", stdin=CONFIG_MAP)
    assert "stray" not in control_plane.kubectl("get", "configmaps", "-n", scratch).stdout
    assert outcome.code == 2
