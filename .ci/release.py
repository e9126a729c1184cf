#!/usr/bin/env python3
"""Build flexcone for this machine, pack it with its docs, examples and licences, and print the archive's path."""

import hashlib
import io
import json
import subprocess
import tarfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ["README.md", "LICENSE", "docs", "inputs", "meshes"]


def output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def notices(packages: list[Any]) -> str:
    """Return the licences of the crates that are built into the program."""
    tree = output("cargo", "tree", "--locked", "--package", "flexcone", "--edges", "normal", "--prefix", "none")
    built_in = {tuple(line.split()[:2]) for line in tree.splitlines()}
    sections = []
    for package in packages:
        if package["source"] and (package["name"], f"v{package['version']}") in built_in:
            files = sorted(path for path in Path(package["manifest_path"]).parent.iterdir() if path.is_file())
            texts = [path for path in files if path.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))]
            title = f"==== {package['name']} {package['version']}: {package['license']} ===="
            sections += [title, *(path.read_text(errors="replace") for path in texts)]
    return "\n\n".join(sections)


def ownerless(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main() -> None:
    output("cargo", "build", "--release", "--locked", "--package", "flexcone")
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"))
    version = next(package["version"] for package in metadata["packages"] if package["name"] == "flexcone")
    target, name = Path(metadata["target_directory"]), f"flexcone-{version}-{host}"
    archive = target / f"{name}.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(target / "release/flexcone", f"{name}/flexcone", filter=ownerless)
        for file in output("git", "ls-files", "-z", *SHIPPED).split("\0")[:-1]:
            tar.add(ROOT / file, f"{name}/{file}", filter=ownerless)
        text = notices(metadata["packages"]).encode()
        member = tarfile.TarInfo(f"{name}/THIRD-PARTY-LICENSES")
        member.size, member.mtime = len(text), int(archive.stat().st_mtime)
        tar.addfile(member, io.BytesIO(text))
    Path(f"{archive}.sha256").write_text(f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}\n")
    print(archive)


if __name__ == "__main__":
    main()
