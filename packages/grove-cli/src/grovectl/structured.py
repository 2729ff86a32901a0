"""`-o json` and `-o yaml`. Both come out as printable ASCII, so neither can carry a terminal escape."""

import json

import yaml


def print_data(data: object, form: str) -> None:
    if form == "json":
        print(json.dumps(data, indent=2), flush=True)
    else:
        print(yaml.safe_dump(data, sort_keys=False, width=120), end="", flush=True)
