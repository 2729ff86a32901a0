"""The command, from a name to the answer."""

from pathlib import Path

from grovectl import output
from grovectl.cluster import connect
from grovectl.commands.why import names, report, trace
from grovectl.commands.why.case import Case
from grovectl.commands.why.reader import Reader


def why(name: str, *, form: str, namespace: str | None, context: str | None, kubeconfig: Path | None) -> None:
    cluster = connect(kubeconfig, context)
    reader, namespace = Reader(cluster.client), namespace or cluster.namespace
    subject = names.resolve(reader, namespace, name)
    case = Case(reader, namespace, subject, cluster)
    explanations = trace.explain(case)
    if form == "text":
        report.print_text(case, explanations)
    else:
        output.print_data(report.as_data(case, explanations), form)
