"""The process: flags, exit codes, logs and signals."""

import json
import signal
import socket
import subprocess
import sys
from datetime import datetime

import pytest

from grove_webhook.main import main
from harness.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("flag", ["--version", "-v"])
def test_version_is_one_line(flag, capsys):
    assert main([flag]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("grove-webhook ")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [([], 1), (["--config=a", "--version"], 1), (["--config"], 1), (["-v", "--port=1"], 1), (["--help"], 0)],
)
def test_usage(arguments, code, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    assert stopped.value.code == code
    assert "--config FILE" in "".join(capsys.readouterr())


def test_a_bad_configuration_exits_2_and_names_the_field(unstarted):
    with unstarted.running(logLevel="loud") as process:
        assert process.wait(30) == 2
    assert "logLevel" in unstarted.log()


def test_missing_manual_certificates_exit_6(unstarted):
    with unstarted.running() as process:
        assert process.wait(30) == 6
    assert "server.webhooks.serverCertDir" in json.loads(unstarted.log())["msg"]


def test_a_port_in_use_exits_6(unstarted):
    unstarted.issue_certificate()
    with socket.create_server(("127.0.0.1", unstarted.port)), unstarted.running(logLevel="error") as process:
        assert process.wait(30) == 6
    assert "server.webhooks.port" in json.loads(unstarted.log())["msg"]


def test_logs_are_json_lines_and_sigint_exits_0(unstarted):
    unstarted.issue_certificate()
    with unstarted.running() as process:
        unstarted.await_log("serving admission")
        assert unstarted.call("GET", "/readyz") == (200, "ok")
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0

    entries = [json.loads(line) for line in unstarted.log().splitlines()]
    assert entries[-1]["msg"] == "stopped"
    assert all(entry["level"] == "info" and datetime.fromisoformat(entry["ts"]) for entry in entries)


def test_auto_mode_without_a_cluster_is_alive_and_unready_and_says_why(unstarted):
    with unstarted.running(mode="auto") as process:
        unstarted.await_log("cannot keep the certificates")
        assert unstarted.probe("/healthz") == 200
        assert unstarted.probe("/readyz") >= 500
        process.terminate()
        assert process.wait(10) == 0
    assert "set KUBECONFIG" in unstarted.log()


def test_manual_mode_follows_a_mounted_secret_and_outlasts_a_broken_pair(unstarted, new_webhook):
    first, second, third = versions = [new_webhook() for _ in range(3)]
    for version in versions:
        version.issue_certificate()
    folder = unstarted.folder

    def mount(version):
        """As a kubelet does it."""
        (folder / "..data_tmp").symlink_to(version.folder)
        (folder / "..data_tmp").replace(folder / "..data")

    def refused(times):
        eventually(lambda: unstarted.log().count("still serving the previous certificate") == times)
        assert unstarted.served() == second.certificate.read_bytes()

    mount(first)
    for name in ("tls.crt", "tls.key"):
        (folder / name).symlink_to(f"..data/{name}")
    with unstarted.running():
        unstarted.await_log("serving admission")
        assert unstarted.served() == first.certificate.read_bytes()
        mount(second)
        eventually(lambda: unstarted.served() == second.certificate.read_bytes(), timeout=10)

        whole = third.certificate.read_bytes()
        third.certificate.write_bytes(whole[:200])
        mount(third)
        refused(1)
        first.certificate.replace(third.certificate)
        refused(2)
        third.certificate.write_bytes(whole)
        eventually(lambda: unstarted.served() == whole, timeout=10)


def test_sigterm_lets_a_request_under_way_finish(unstarted, review, pod_clique_set):
    unstarted.issue_certificate()
    body = json.dumps(review(pod_clique_set())).encode()
    with unstarted.running(logLevel="debug", logFormat="text") as process:
        unstarted.await_log("serving admission")
        with unstarted.connect() as connection:
            headers = {"Content-Length": len(body), "Expect": "100-continue"}
            connection.request("POST", "/webhooks/default-podcliqueset", headers=headers)
            assert b"100 Continue" in connection.sock.recv(1024)
            process.terminate()
            eventually(lambda: not listening(unstarted.port))
            connection.send(body)
            assert json.load(connection.getresponse())["response"]["allowed"]
        assert process.wait(10) == 0

    (admitted,) = (line for line in unstarted.log().splitlines() if "admitted" in line)
    assert "[debug" in admitted
    assert "name=llm" in admitted


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_kubernetes_client_is_not_loaded():
    """It is slow to import and large in memory, and is needed only once the cluster is asked."""
    script = "import sys, grove_webhook.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "grove_api.defaults" in modules
    assert "kubernetes" not in modules
