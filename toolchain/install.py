"""`install.py FOLDER FILE...` installs the packages that the files list, without micromamba."""

import asyncio
import re
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, files: list[Path]) -> None:
    listing = "".join(file.read_text() for file in files)
    packages = re.findall(r"^\s+- (\S+)$", listing, re.MULTILINE)
    host = rattler.VirtualPackage.detect()
    solution = await rattler.solve(["conda-forge"], packages, virtual_packages=host)
    await rattler.install(solution, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]).resolve(), [*map(Path, sys.argv[2:])]))
