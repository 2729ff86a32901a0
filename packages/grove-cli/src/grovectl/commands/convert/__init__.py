"""`grove convert` turns LeaderWorkerSets and DisaggregatedSets into PodCliqueSets, without a cluster.

`documents` has the steps in order. `source` reads the two kinds, `naming` chooses names that fit, `sets` and `pods`
build the PodCliqueSet, `placement` adds its topology, and `references` makes selectors and autoscalers follow it.
"""

from typing import Annotated

import typer

from grovectl import output
from grovectl.errors import CommandError
from grovectl.options import Filenames, LenientPods, Recursive


def convert(
    filenames: Filenames,
    recursive: Recursive = False,
    only_sets: Annotated[
        bool,
        typer.Option(
            "--only-sets", help="Print only Grove's objects, to start them before any Service moves."
        ),
    ] = False,
    lenient_pods: LenientPods = False,
) -> None:
    """Turn LeaderWorkerSets and DisaggregatedSets into PodCliqueSets.

    Needs no cluster, and prints all objects as YAML. Those of other kinds pass through, and their selectors and scale
    targets follow the converted ones. A warning names each field that has no equivalent in Grove. After an error,
    nothing is printed.
    """
    # The models are slow to import, and help and shell completion do not need them.
    from grovectl import manifests
    from grovectl.commands.convert.documents import convert_all
    from grovectl.commands.convert.printing import as_yaml

    reading = manifests.scan(filenames, recursive=recursive)
    if reading.faults:
        raise CommandError(*map(str, reading.faults))
    if not reading.manifests:
        raise CommandError(f"no objects in {', '.join(filenames)}{reading.hint()}")

    result = convert_all(reading.manifests, strict_pods=not lenient_pods)
    for warning in result.report.of("warning"):
        output.note(str(warning))
    if errors := result.report.of("error"):
        raise CommandError(*map(str, errors))
    own = [each for each in result.documents if str(each.get("apiVersion")).startswith("grove.io/")]
    print(as_yaml(own if only_sets else result.documents), end="")
    for line in result.summary:
        output.note(line)
    if not result.summary:
        output.warning(f"no LeaderWorkerSet or DisaggregatedSet in {', '.join(filenames)}{reading.hint()}")
