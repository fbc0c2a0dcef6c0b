"""`licences.py FOLDER FILE...` collects the licences of the toolchain's packages that own FILEs."""

import json
import os
import shutil
import sys
from pathlib import Path


def main(folder: Path, files: list[Path]) -> None:
    prefix = Path(os.environ["CONDA_PREFIX"]).resolve()
    wanted = {str(file.resolve().relative_to(prefix)) for file in files}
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
        (folder / name).mkdir(parents=True)
        for number, text in enumerate(sorted(texts), 1):
            shutil.copyfile(text, folder / name / f"{number}-{text.name}")
        lines.append(f"{name} {package['version']}: {package['license']}\n")
    if wanted:
        sys.exit(f"no package owns {', '.join(sorted(wanted))}")
    (folder / "README").write_text("Bundled, as conda-forge builds them:\n\n" + "".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
