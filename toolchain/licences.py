"""`licences.py FOLDER FILE...` collects the licences of the conda packages that own FILEs."""

import json
import shutil
import sys
from itertools import groupby
from pathlib import Path


def collect(folder: Path, prefix: Path, files: list[Path]) -> list[str]:
    """Returns a line for each package."""
    wanted = {str(file.relative_to(prefix)) for file in files}
    lines = []
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if wanted.isdisjoint(package["files"]):
            continue
        wanted -= set(package["files"])
        name = package["name"]
        # Some packages install their licence. The others leave it in the installer's cache.
        unpacked = Path(package.get("extracted_package_dir") or package["link"]["source"])
        texts = [prefix / file for file in package["files"] if file.startswith("share/licenses/")]
        texts += [file for file in unpacked.glob("info/licenses/**/*") if file.is_file()]
        if not texts:
            sys.exit(f"{name} has no licence in {unpacked}; delete {prefix} to install it anew")
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(sorted(texts), 1):
            shutil.copyfile(text, folder / name / f"{number}-{text.name}")
        lines.append(f"{name} {package['version']}: {package['license']}\n")
    if wanted:
        sys.exit(f"no package owns {', '.join(sorted(wanted))}")
    return lines


def main(folder: Path, files: list[Path]) -> None:
    def prefix_of(file: Path) -> Path:
        return next(parent for parent in file.parents if (parent / "conda-meta").is_dir())

    lines = []
    for prefix, own in groupby(sorted(file.resolve() for file in files), prefix_of):
        lines += collect(folder, prefix, list(own))
    (folder / "README").write_text("Bundled, as conda-forge builds them:\n\n" + "".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
