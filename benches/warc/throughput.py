"""WARC to JSON lines beside trafilatura: pages per CPU second, cores used, and memory at ten times the size."""

import argparse
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

ROOT = Path(__file__).resolve().parents[2]
SCALE = 10


@dataclass(frozen=True)
class Run:
    rows: int
    cpu_s: float
    wall_s: float
    peak_mb: float

    @property
    def pages_per_cpu_s(self) -> float:
        return self.rows / self.cpu_s


def write_warc(pages: list[Path], warc: Path) -> None:
    with warc.open("wb") as file:
        writer = WARCWriter(file)
        for page in pages:
            body = gzip.decompress(page.read_bytes()) if page.suffix == ".gz" else page.read_bytes()
            head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
            url = f"https://pages.example/{page.name.split('.')[0]}"
            writer.write_record(writer.create_warc_record(url, "response", payload=io.BytesIO(body), http_headers=head))


def run_trafilatura(warc: Path, rows: Path) -> None:
    # Only the child imports it: a process's peak memory starts at that of its parent.
    import trafilatura

    with warc.open("rb") as file, rows.open("w") as out:
        for record in ArchiveIterator(file):
            url = record.rec_headers["WARC-Target-URI"]
            markdown = trafilatura.extract(record.content_stream().read(), url=url, output_format="markdown")
            print(json.dumps({"url": url, "markdown": markdown}), file=out)


def measure(command: list[str | Path], rows: Path, state: Path) -> Run:
    started = time.monotonic()
    child = subprocess.Popen(command, env=os.environ | {"OCCAM_STATE_DIR": str(state)})
    _, status, usage = os.wait4(child.pid, 0)
    wall_s = time.monotonic() - started
    if status != 0:
        sys.exit(f"{command[0]} failed")
    with rows.open("rb") as file:
        count = sum(1 for _ in file)
    return Run(count, usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


def compare(pages: list[Path], binary: Path, folder: Path) -> dict[str, Run]:
    warc = folder / "pages.warc.gz"
    write_warc(pages, warc)
    larger = folder / "larger.warc.gz"
    with larger.open("wb") as file:
        for _ in range(SCALE):
            with warc.open("rb") as once:
                shutil.copyfileobj(once, file)

    def batch(file: Path) -> Run:
        out = folder / f"rows-of-{file.name}"
        return measure([binary, "batch", file, "--out", out], out / "part-0.jsonl", folder)

    rows = folder / "trafilatura.jsonl"
    return {
        "occamflow": batch(warc),
        f"occamflow, {SCALE} times the file": batch(larger),
        "trafilatura": measure([sys.executable, __file__, warc, "--as-peer", rows], rows, folder),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of .html or .html.gz files")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/occamflow")
    parser.add_argument("--limit", type=int, help="take only so many pages")
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_peer:
        run_trafilatura(options.pages, options.as_peer)
        return

    pages = sorted(options.pages.glob("*.html*"))[: options.limit]
    if not pages:
        sys.exit(f"{options.pages} has no pages")
    with tempfile.TemporaryDirectory() as folder:
        runs = compare(pages, options.binary, Path(folder))
    print("| | pages | pages per CPU second | cores used | peak MB |\n|---|---|---|---|---|")
    for name, run in runs.items():
        print(f"| {name} | {run.rows} | {run.pages_per_cpu_s:.1f} | {run.cpu_s / run.wall_s:.2f} | {run.peak_mb:.0f} |")
    print(f"\n{runs['occamflow'].pages_per_cpu_s / runs['trafilatura'].pages_per_cpu_s:.1f} times trafilatura's rate")


if __name__ == "__main__":
    main()
