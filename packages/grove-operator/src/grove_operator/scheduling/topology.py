"""The tree of domains that a list of node labels makes."""

from grove_operator.scheduling.nodes import Node

Domain = tuple[str, ...]
"""A node's values along a path of labels. The empty one is the cluster."""


class Topology:
    def __init__(self, keys: tuple[str, ...]) -> None:
        self.keys = keys
        self.around: dict[str, tuple[Domain, ...]] = {}
        """Each node's domains by depth, from the cluster down to the first label that it lacks."""
        self.members: dict[Domain, set[str]] = {(): set()}
        self._children: dict[Domain, set[Domain]] = {}

    def add(self, node: Node) -> None:
        domain: Domain = ()
        around = [domain]
        self.members[domain].add(node.name)
        for key in self.keys:
            if (value := node.labels.get(key)) is None:
                break
            parent, domain = domain, (*domain, value)
            around.append(domain)
            if (members := self.members.get(domain)) is None:
                self.members[domain] = {node.name}
                self._children.setdefault(parent, set()).add(domain)
            else:
                members.add(node.name)
        self.around[node.name] = tuple(around)

    def remove(self, name: str) -> None:
        for domain in reversed(self.around.pop(name, ())):
            self.members[domain].remove(name)
            if domain and not self.members[domain]:
                del self.members[domain]
                self._children.pop(domain, None)
                self._children[domain[:-1]].remove(domain)

    def within(self, scope: Domain, depth: int) -> list[Domain]:
        """The domains of that depth inside `scope`, in no order."""
        domains = [scope]
        for _ in range(len(scope), depth):
            domains = [child for domain in domains for child in self._children.get(domain, ())]
        return domains
