"""Install a release of Python from conda-forge into a folder, unless the folder has it already."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import VirtualPackage, install, solve

from grovectl.binaries import CHANNEL_VARIABLE


async def fetch(version: str, folder: Path) -> None:
    # Python's files name their folder, so it cannot be built aside and renamed once it is whole.
    finished = folder / ".installed"
    if finished.exists():
        return
    channel = os.environ.get(CHANNEL_VARIABLE) or "conda-forge"
    # The build's name rules out the free-threaded one, which ends in `t`.
    specs = [f"python {version}.* *_cp{version.replace('.', '')}"]
    records = await solve([channel], specs, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)
    finished.touch()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="such as 3.15")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    asyncio.run(fetch(arguments.version, arguments.folder.absolute()))
