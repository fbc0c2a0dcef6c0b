"""`install.py FILE FOLDER` installs the packages that FILE lists, without micromamba."""

import asyncio
import re
import sys
from pathlib import Path

import rattler


async def install(file: Path, prefix: Path) -> None:
    listing = file.read_text()
    packages = re.findall(r"^\s+- (\S+)$", listing, re.MULTILINE)
    host = rattler.VirtualPackage.detect()
    solution = await rattler.solve(["conda-forge"], packages, virtual_packages=host)
    await rattler.install(solution, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]).resolve()))
