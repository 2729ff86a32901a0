"""Reading the cluster once, and keeping a note of what the user may not see."""

from collections.abc import Iterator
from contextlib import contextmanager

from grove_api import ForbiddenError, GroveClient
from grove_api.kube.resource import APIResource
from grovectl.cluster import Cluster
from grovectl.workloads import Object


class Reader:
    def __init__(self, client: GroveClient) -> None:
        self.client = client
        self.notes: list[str] = []
        self._answers: dict[tuple[APIResource, str, str, str], list[Object] | ForbiddenError | None] = {}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @contextmanager
    def checking(self, what: str) -> Iterator[None]:
        """A read that is forbidden ends the block, and leaves a note."""
        try:
            yield
        except ForbiddenError as error:
            self.note(f"could not check {what}: {error}")

    def get(self, resource: APIResource, name: str, namespace: str = "") -> Object | None:
        return next(iter(self._ask(resource, namespace, "", name) or ()), None)

    def fetch(self, resource: APIResource, namespace: str = "", selector: str = "") -> list[Object] | None:
        """No namespace means all. None if the kind is not served."""
        return self._ask(resource, namespace, selector, "")

    def _ask(self, resource: APIResource, namespace: str, selector: str, name: str) -> list[Object] | None:
        # Thousands of pods ask the same question, so refusals are remembered too.
        key = (resource, namespace, selector, name)
        if key not in self._answers:
            try:
                self._answers[key] = self._read(*key)
            except ForbiddenError as error:
                self._answers[key] = error
        if isinstance(answer := self._answers[key], ForbiddenError):
            raise answer.with_traceback(None)
        return answer

    def _read(self, resource: APIResource, namespace: str, selector: str, name: str) -> list[Object] | None:
        if name:
            found = Cluster(self.client).get(resource, name, namespace)
            return [found] if found else None
        return Cluster(self.client).list_if_served(resource, namespace, selector)
