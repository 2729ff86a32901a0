"""Watches the API server, and writes each change and each of the run's notes to the file that the judge reads."""

import json
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from grovectl.sandbox.api import RequestFailed
from harness.workloads import uid_of, version_of

_PATHS = {
    "Pod": "/api/v1/pods",
    "Node": "/api/v1/nodes",
    "ResourceQuota": "/api/v1/resourcequotas",
    "HorizontalPodAutoscaler": "/apis/autoscaling/v2/horizontalpodautoscalers",
    "PodCliqueSet": "/apis/grove.io/v1alpha1/podcliquesets",
    "PodCliqueScalingGroup": "/apis/grove.io/v1alpha1/podcliquescalinggroups",
    "PodClique": "/apis/grove.io/v1alpha1/podcliques",
    "PodGang": "/apis/scheduler.grove.io/v1alpha1/podgangs",
}


class Recorder:
    def __init__(self, server, path):
        self._server, self._file = server, path.open("w")
        self._objects = {kind: {} for kind in _PATHS}
        self._lock, self._closed = threading.Lock(), threading.Event()
        for kind in _PATHS:
            threading.Thread(target=self._follow, args=(kind,), daemon=True).start()

    def all(self, *kinds):
        """Returns the objects of these kinds as they were last seen, or those of every kind."""
        with self._lock:
            return [found for kind in kinds or _PATHS for found in self._objects[kind].values()]

    def note(self, kind, **fields):
        with self._lock:
            self._write({"note": kind, **fields})

    def close(self):
        with self._lock:
            self._closed.set()
            self._file.close()

    def _follow(self, kind):
        version = None
        while not self._closed.is_set():
            with suppress(RequestFailed, OSError, HTTPException, ValueError):
                version = version or self._list(kind)
                for event in self._watch(kind, version):
                    version = None if event["type"] == "ERROR" else version_of(event["object"])
                    if event["type"] not in ("ERROR", "BOOKMARK"):
                        self._store(kind, event["type"], event["object"])
            self._closed.wait(0.1)

    def _list(self, kind):
        """Records the difference from what was last seen. Only a restart of the control plane causes a second list."""
        listed = self._server.request("GET", _PATHS[kind])
        present, known = {uid_of(found): found for found in listed["items"]}, dict(self._objects[kind])
        # An object that is gone went before any new one could take its name.
        for uid in known.keys() - present.keys():
            newer = [version_of(each) - 1 for each in present.values() if _place(each) == _place(known[uid])]
            version = {"resourceVersion": str(min([version_of(listed), *newer]))}
            self._store(kind, "DELETED", known[uid] | {"metadata": known[uid]["metadata"] | version})
        for uid, found in present.items():
            if uid not in known or version_of(found) != version_of(known[uid]):
                self._store(kind, "MODIFIED" if uid in known else "ADDED", found)
        return version_of(listed)

    def _watch(self, kind, version):
        server = self._server
        with closing(HTTPSConnection(urlsplit(server.url).netloc, context=server.trust)) as connection:
            path = f"{_PATHS[kind]}?watch=1&allowWatchBookmarks=true&resourceVersion={version}"
            connection.request("GET", path, headers={"Authorization": f"Bearer {server.token}"})
            reply = connection.getresponse()
            if reply.status == 200:
                yield from map(json.loads, reply)

    def _store(self, kind, change, found):
        found["kind"] = kind
        found["metadata"].pop("managedFields", None)
        with self._lock:
            self._objects[kind][uid_of(found)] = found
            if change == "DELETED":
                del self._objects[kind][uid_of(found)]
            self._write({"type": change, "object": found})

    def _write(self, line):
        if not self._closed.is_set():
            self._file.write(json.dumps({"at": time.time(), **line}, separators=(",", ":")) + "\n")


def _place(found):
    return found["metadata"].get("namespace"), found["metadata"]["name"]
