"""The init container that holds a Grove pod back until the cliques before it are ready.

The command `grove-initc` is a `Waiter` fed from the pod's own files. A program that stands in for a kubelet
can run the same waiter in a thread:

    waiter = Waiter(
        parse_arguments(container["args"]),
        namespace="default",
        gang="llm-0",
        cluster=Cluster(server="https://127.0.0.1:6443", ca_file=ca_file, token=lambda: token),
    )
    ready = waiter.run()  # until the cliques are ready, or another thread calls waiter.cancel()

One copy runs in every waiting pod, so this package uses the standard library only.
"""

from grove_initc._arguments import UsageError, parse_arguments
from grove_initc._pods import Cluster
from grove_initc._waiter import Waiter

__all__ = ["Cluster", "UsageError", "Waiter", "parse_arguments"]
