"""Builds the release files into target/dist: a wheel, npm packages, an MCP bundle and server.json."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import venv
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "target" / "dist"
TOOLS = ROOT / "target" / "packaging"
LICENCES = sorted(ROOT.glob("LICENSE-*"))
MATURIN = "maturin>=1.9,<2"
MCPB = "@anthropic-ai/mcpb@2.1.2"
# As Node.js names them. The release workflow has a runner for each.
PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"]
# The MCP registry takes 100 characters.
SUMMARY = "Reads web pages, PDFs and whole sites as signed Markdown within an exact token budget"


@dataclass
class Release:
    repository: str
    version: str
    description: str
    licence: str

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}"

    @property
    def server_name(self) -> str:
        owner = self.repository.split("/")[0]
        return f"io.github.{owner}/occamflow"


def run(program: str | Path, *arguments: str | Path) -> str:
    # On Windows, npm is npm.cmd.
    found = shutil.which(str(program))
    if found is None:
        raise SystemExit(f"{program} is not installed")
    done = subprocess.run([found, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8")
    return done.stdout.strip()


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def read_release(repository: str) -> Release:
    packages = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1"))["packages"]
    package = next(package for package in packages if package["name"] == "occamflow")
    return Release(repository, package["version"], package["description"], package["license"])


def build_wheel(folder: Path) -> Path:
    """Gives the binary that the wheel holds, so that every package has the same one."""
    venv.create(TOOLS, with_pip=True)
    scripts = TOOLS / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", "--quiet", MATURIN)
    run(scripts / "maturin", "build", "--release", "--out", folder)
    [wheel] = folder.glob("*.whl")
    shutil.copy(wheel, DIST)
    with zipfile.ZipFile(wheel) as archive:
        [name] = [name for name in archive.namelist() if ".data/scripts/" in name]
        binary = Path(archive.extract(name, folder))
    binary.chmod(0o755)
    return binary


def stage(folder: Path, files: list[Path]) -> Path:
    folder.mkdir()
    for file in files + LICENCES:
        shutil.copy(file, folder)
    return folder


def pack_for_npm(release: Release, folder: Path, fields: dict[str, object]) -> None:
    shared = {
        "version": release.version,
        "description": release.description,
        "license": release.licence,
        "repository": {"type": "git", "url": f"git+{release.url}.git"},
    }
    write_json(folder / "package.json", fields | shared)
    run("npm", "pack", folder, "--pack-destination", DIST, "--loglevel=warn")


def pack_bundle(release: Release, folder: Path, binary: Path, platform: str) -> None:
    manifest = {
        "manifest_version": "0.3",
        "name": "occamflow",
        "version": release.version,
        "description": release.description,
        "author": {"name": "The occamflow contributors"},
        "license": release.licence,
        "repository": {"type": "git", "url": release.url},
        "server": {
            "type": "binary",
            "entry_point": binary.name,
            "mcp_config": {"command": "${__dirname}/" + binary.name, "args": ["serve"]},
        },
        "tools_generated": True,
        "compatibility": {"platforms": [platform.split("-")[0]]},
    }
    write_json(folder / "manifest.json", manifest)
    # It checks the manifest against its schema first.
    run("npx", "--yes", MCPB, "pack", folder, DIST / f"occamflow-{release.version}-{platform}.mcpb")


def build_for_this_machine(release: Release, scratch: Path) -> None:
    platform = run("node", "--print", "process.platform + '-' + process.arch")
    if platform not in PLATFORMS:
        raise SystemExit(f"There are no packages for {platform}, only for {', '.join(PLATFORMS)}")
    system, cpu = platform.split("-")
    binary = build_wheel(scratch / "wheel")
    fields: dict[str, object] = {"name": f"occamflow-{platform}", "os": [system], "cpu": [cpu]}
    if system == "linux":
        fields["libc"] = ["glibc"]
    pack_for_npm(release, stage(scratch / "npm-binary", [binary]), fields)
    pack_bundle(release, stage(scratch / "bundle", [binary]), binary, platform)


def build_launcher(release: Release, scratch: Path) -> None:
    folder = stage(scratch / "npm", [ROOT / "packaging" / "occamflow.cjs", ROOT / "README.md"])
    fields: dict[str, object] = {
        "name": "occamflow",
        "mcpName": release.server_name,
        "bin": {"occamflow": "occamflow.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"occamflow-{platform}": release.version for platform in PLATFORMS},
    }
    pack_for_npm(release, folder, fields)


def describe_server(release: Release) -> None:
    """The MCP registry's entry, with each bundle that has been built."""
    stdio = {"type": "stdio"}
    npm = {
        "registryType": "npm",
        "identifier": "occamflow",
        "version": release.version,
        "transport": stdio,
        "packageArguments": [{"type": "positional", "value": "serve"}],
    }
    bundles = [
        {
            "registryType": "mcpb",
            "identifier": f"{release.url}/releases/download/v{release.version}/{bundle.name}",
            "fileSha256": hashlib.sha256(bundle.read_bytes()).hexdigest(),
            "transport": stdio,
        }
        for bundle in sorted(DIST.glob(f"occamflow-{release.version}-*.mcpb"))
    ]
    server = {
        "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
        "name": release.server_name,
        "title": "occamflow",
        "description": SUMMARY,
        "version": release.version,
        "repository": {"url": release.url, "source": "github"},
        "packages": [npm, *bundles],
    }
    write_json(DIST / "server.json", server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", metavar="OWNER/NAME", help="the GitHub repository that the release comes from")
    parser.add_argument("--only", choices=["machine", "shared"], help="this machine's files, or those for all machines")
    options = parser.parse_args()
    if options.repository.count("/") != 1:
        parser.error("the repository is written as OWNER/NAME")

    release = read_release(options.repository)
    DIST.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "shared":
            build_for_this_machine(release, Path(scratch))
        if options.only != "machine":
            build_launcher(release, Path(scratch))
            describe_server(release)
    print(*sorted(DIST.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
