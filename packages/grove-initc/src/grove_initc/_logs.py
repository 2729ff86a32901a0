"""Log records, and their form on standard error."""

import json
import sys
from datetime import UTC, datetime


def record(level: str, message: str, **fields: object) -> dict[str, object]:
    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"ts": time, "level": level, "msg": message, **fields}


def write(entry: dict[str, object]) -> None:
    sys.stderr.write(json.dumps(entry) + "\n")
    sys.stderr.flush()
