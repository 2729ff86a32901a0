import re

import pytest

from grove_api import ConfigurationError, OperatorConfiguration
from grove_api.configuration import load_configuration


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_text(text)
        return load_configuration(tmp_path / "config.yaml")

    return load


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{apiVersion: operator.config.grove.io/v1alpha1, kind: OperatorConfiguration}",
        "{logLevel: '', server: {metrics: {port: 0}, webhooks: {certProvisionMode: '', secretName: ''}}}",
        "{runtimeClientConnection: {qps: 0, burst: 0}, leaderElection: {leaseDuration: 0s}}",
        "{server: null, controllers: {podGang: {}}, scheduler: {profiles: null}}",
        "{authorizer: {reconcilerServiceAccountUserName: x}, LogLevel: loud, log_level: debug}",
    ],
)
def test_unset_empty_and_unknown_settings_leave_the_defaults(load, text):
    assert load(text).model_dump() == OperatorConfiguration().model_dump()


def test_settings_are_read(load):
    config = load("""
        apiVersion: operator.config.grove.io/v1beta1
        runtimeClientConnection: {qps: 0.5}
        leaderElection: {enabled: true, leaseDuration: 1m30s}
        debugging: {pprofBindHost: "", pprofBindPort: 0}
        network: {autoMNNVLEnabled: true}
        scheduler:
          defaultProfileName: volcano
          profiles: [{name: volcano, config: [anything]}]
    """)
    assert (config.runtime_client_connection.qps, config.runtime_client_connection.burst) == (0.5, 120)
    assert config.leader_election.lease_duration == "1m30s"
    assert (config.debugging.pprof_bind_host, config.debugging.pprof_bind_port) == ("", 0)
    assert config.network.auto_mnnvl_enabled
    assert [profile.name for profile in config.scheduler.profiles] == ["volcano", "default-scheduler"]


def test_election_settings_are_checked_only_when_it_is_on(load):
    config = load("leaderElection: {leaseDuration: 1s, resourceLock: endpoints}")
    assert config.leader_election.resource_lock == "endpoints"


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("{apiVersion: v1, kind: ConfigMap}", ["apiVersion", "kind"]),
        ("{logLevel: warn, logFormat: xml}", ["logLevel", "logFormat"]),
        ("server: []", ["server"]),
        ("runtimeClientConnection: {qps: '5'}", ["runtimeClientConnection.qps"]),
        ("runtimeClientConnection: {burst: -1}", ["runtimeClientConnection.burst"]),
        ("server: {metrics: {port: 65536}}", ["server.metrics.port"]),
        ("server: {metrics: {port: false}}", ["server.metrics.port"]),
        ("server: {webhooks: &a {port: x}, metrics: *a}", ["server.webhooks.port", "server.metrics.port"]),
        ("server: {webhooks: {certProvisionMode: x}}", ["server.webhooks.certProvisionMode"]),
        ("controllers: {podGang: {concurrentSyncs: 0}}", ["controllers.podGang.concurrentSyncs"]),
        ("network: {autoMNNVLEnabled: 'true'}", ["network.autoMNNVLEnabled"]),
        ("authorizer: {exemptServiceAccountUserNames: [1]}", ["authorizer.exemptServiceAccountUserNames[0]"]),
        ("brakes: {period: -1m}", ["brakes.period"]),
        ("brakes: {maxTerminations: -1}", ["brakes.maxTerminations"]),
        ("leaderElection: {retryPeriod: 2}", ["leaderElection.retryPeriod"]),
        ("leaderElection: {retryPeriod: 1d}", ["leaderElection.retryPeriod"]),
        ("leaderElection: {enabled: true, retryPeriod: -1s}", ["leaderElection.retryPeriod"]),
        ("leaderElection: {enabled: true, retryPeriod: 9s}", ["leaderElection.renewDeadline"]),
        ("leaderElection: {enabled: true, leaseDuration: 10s}", ["leaderElection.leaseDuration"]),
        ("leaderElection: {enabled: true, resourceLock: endpoints}", ["leaderElection.resourceLock"]),
        ("scheduler: {defaultProfileName: volcano}", ["scheduler.defaultProfileName"]),
        (
            "{logLevel: 1, scheduler: {profiles: [volcano, {}, {name: volcano}, {name: volcano}]}}",
            ["logLevel", "scheduler.profiles[0]", "scheduler.profiles[1].name", "scheduler.profiles[3].name"],
        ),
    ],
)
def test_every_problem_is_listed_with_its_path(load, text, paths):
    with pytest.raises(ConfigurationError) as raised:
        load(text)
    assert re.findall(r"^  (\S+): ", str(raised.value), re.MULTILINE) == paths


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("a: [", "not one YAML document"), ("a: 1\n---\nb: 2", "not one"), ("- a", "mapping")],
)
def test_a_file_of_the_wrong_form_is_refused(load, text, complaint):
    with pytest.raises(ConfigurationError, match=complaint):
        load(text)


@pytest.mark.parametrize(
    ("profile", "enabled", "timeout"),
    [
        ("{name: default-scheduler}", True, 30),
        (
            "{name: default-scheduler, config: {gangScheduling: false, bindTimeout: 1m30s, other: 1}}",
            False,
            90,
        ),
        ("{name: default-scheduler, config: {gangScheduling: null, bindTimeout: null}}", True, 30),
        ("{name: default-scheduler, config: [anything]}", True, 30),
        ("{name: volcano, config: {gangScheduling: false, bindTimeout: soon}}", True, 30),
    ],
)
def test_gang_scheduling_is_set_in_the_default_schedulers_profile(load, profile, enabled, timeout):
    scheduler = load(f"scheduler: {{profiles: [{profile}]}}").scheduler
    assert (scheduler.gang_scheduling, scheduler.bind_timeout) == (enabled, timeout)


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("gangScheduling: 'true'", "gangScheduling: must be true or false, not 'true'"),
        ("gangScheduling: 1", "gangScheduling: must be true or false, not 1"),
        ("bindTimeout: 30", "bindTimeout: must be a duration such as 30s, not 30"),
        ("bindTimeout: 1d", "bindTimeout: '1d' is not a duration"),
        ("bindTimeout: 0s", "bindTimeout: must be above 0"),
        ("bindTimeout: -1s", "bindTimeout: must be above 0"),
    ],
)
def test_a_malformed_setting_of_gang_scheduling_is_named(load, setting, complaint):
    with pytest.raises(ConfigurationError, match=re.escape(f"scheduler.profiles[1].config.{complaint}")):
        load(
            f"scheduler: {{profiles: [{{name: volcano}}, {{name: default-scheduler, config: {{{setting}}}}}]}}"
        )


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigurationError, match=r"absent\.yaml: No such file"):
        load_configuration(tmp_path / "absent.yaml")
