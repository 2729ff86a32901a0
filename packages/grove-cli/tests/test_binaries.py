"""Fetching, from a small channel that the test serves."""

import hashlib
import io
import json
import platform
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from rattler import Subdir

from grovectl import binaries
from grovectl.errors import CommandError

HERE = str(Subdir.current())
PACKAGES = {
    ("kubernetes-server", "1.34.1"): [
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
        "kubeadm",
    ],
    ("kubernetes-client", "1.34.2"): ["kubectl"],
    ("kubernetes-client", "1.34.10"): ["kubectl"],
    ("kubernetes-client", "1.35.0"): ["kubectl"],
    ("etcd", "3.4.16"): ["etcd"],
}


def archive(programs, content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as tar:
        for program in programs:
            entry = tarfile.TarInfo(f"bin/{program}")
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture
def channel(monkeypatch, tmp_path):
    served = SimpleNamespace(files={}, index={}, downloads=[])
    for (name, version), programs in PACKAGES.items():
        file = f"{name}-{version}-0.tar.bz2"
        content = served.files[file] = archive(programs, version.encode())
        served.index[file] = {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "subdir": HERE,
            "depends": [],
            "size": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
        }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = self.path.rpartition("/")[2]
            index = json.dumps({"packages": served.index}).encode()
            content = index if file == "repodata.json" else served.files.get(file)
            if file in served.files:
                served.downloads.append(file)
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content or b"")

        def do_HEAD(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("GROVE_SANDBOX_CHANNEL", f"http://127.0.0.1:{server.server_port}/channel")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_the_newest_fitting_builds_are_fetched_with_progress(channel):
    reports = []
    folder = binaries.fetch(lambda done, total: reports.append((done, total)))
    assert {file.name for file in folder.iterdir()} == {
        *("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
    }
    assert (folder / "kubectl").read_text() == "1.34.10"
    assert reports[-1][0] == reports[-1][1] > 0


def test_concurrent_fetches_download_once(channel):
    with ThreadPoolExecutor() as pool:
        folders = list(pool.map(lambda _: binaries.fetch(), range(4)))
    assert set(folders) == {binaries.folder()}
    assert len(channel.downloads) == 3


def test_what_an_interrupted_fetch_left_is_discarded(channel):
    leftover = binaries.folder().with_name("staging") / "bin"
    leftover.mkdir(parents=True)
    (leftover / "half-written").touch()
    assert len(list(binaries.fetch().iterdir())) == 5


def test_an_archive_with_the_wrong_hash_leaves_nothing(channel):
    channel.files["etcd-3.4.16-0.tar.bz2"] = archive(["etcd"], b"something else")
    with pytest.raises(CommandError, match=r"etcd-3\.4\.16-0\.tar\.bz2 does not match"):
        binaries.fetch()
    assert list(binaries.folder().parent.iterdir()) == []


def test_a_failed_download_names_the_remedy(channel):
    del channel.files["etcd-3.4.16-0.tar.bz2"]
    with pytest.raises(CommandError, match="set GROVE_SANDBOX_CHANNEL to a mirror"):
        binaries.fetch()


@pytest.mark.parametrize(("system", "machine"), [("Darwin", "arm64"), ("Linux", "aarch64")])
def test_another_platform_is_refused_unless_a_channel_is_named(channel, monkeypatch, system, machine):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with monkeypatch.context() as unnamed:
        unnamed.delenv("GROVE_SANDBOX_CHANNEL")
        with pytest.raises(
            CommandError, match=f"only on Linux on x86-64, and this is {system} on {machine}: use"
        ):
            binaries.fetch()
    assert binaries.fetch().exists()
    monkeypatch.delenv("GROVE_SANDBOX_CHANNEL")
    assert binaries.fetch().exists()


def test_a_platform_without_builds_is_pointed_to_kind(channel):
    del channel.index["etcd-3.4.16-0.tar.bz2"]
    with pytest.raises(CommandError, match=f"no build of etcd .* for {HERE}: use a kind cluster"):
        binaries.fetch()
    assert channel.downloads == []
