"""Fills fuzz/corpus with seeds from the golden cases and the tests, and with a dictionary for each target."""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomllib

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "fuzz" / "corpus"
MAX_SEED_BYTES = 8192
MAX_WORD_BYTES = 32
RUST_STRING = re.compile(r'r#"(.*?)"#|(?<![\'\\])"((?:[^"\\]|\\.)*)"', re.DOTALL)
# The strings in a parser's source and tests are both the words that it looks for and examples of its input.
SOURCES = {
    "css": ["engine/html/src/css", "engine/html/src/extract/visibility"],
    "formats": ["engine/formats/src/readers", "engine/formats/src/records.rs", "engine/formats/src/tests.rs"],
    "golden_case": ["harness/src"],
    "html": ["engine/html/src"],
    "sitemap": ["engine/runtime/src/sitemaps"],
    "url_list": ["engine/jobs/src/url_list"],
    "warc": ["engine/archive/src"],
}


def add(target: str, seed: bytes) -> None:
    folder = CORPUS / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed[:MAX_SEED_BYTES])


def text_of(content: object) -> str:
    """A case's CONTENT, with each repetition cut short."""
    if isinstance(content, list):
        return "".join(text_of(part) for part in content)
    if isinstance(content, dict):
        return json.dumps(content["json"]) if "json" in content else str(content.get("text", "")) * 3
    return str(content).replace("{base}", "https://example.com")


def bodies_in(case: dict[str, Any]) -> Iterator[str]:
    yield from map(text_of, case.get("files", {}).values())
    for holder in [case, *case.get("step", [])]:
        for route in holder.get("serve", []):
            yield text_of(route.get("body", {"json": route.get("json")}))


def strings_in(source: Path) -> Iterator[str]:
    for file in source.rglob("*.rs") if source.is_dir() else [source]:
        for raw, escaped in RUST_STRING.findall(file.read_text()):
            escaped = re.sub(r"\\\n\s*", "", escaped)
            yield raw or re.sub(r'\\[nrt"\\]', lambda escape: json.loads(f'"{escape[0]}"'), escaped)


def extension_of(text: str) -> str:
    if text.startswith(("{", "[")):
        return "ipynb" if '"cells"' in text else "json"
    if "/1999/xhtml" in text:
        return "xhtml"
    if text.startswith(("<?xml", "<rss", "<feed")):
        return "xml"
    return "csv" if re.match(r'("?\w+"?[,;\t])+.*\n', text) else "mdx"


def add_body(text: str) -> None:
    body = text.encode()
    for css in re.findall(r"<style>(.*?)</style>", text, re.DOTALL) + re.findall(r'style="(.*?)"', text):
        add("css", css.encode())
    if "<urlset" in text or "<sitemapindex" in text:
        add("sitemap", body)
        add("sitemap", gzip.compress(body, mtime=0))
    elif re.match(r"\s*<(!doc|html|main|body|title|p>|h1|div|article|meta|style)", text, re.IGNORECASE):
        add("html", body)
    else:
        add("formats", f"{extension_of(text)}\n{text}".encode())


def add_pdf(file: bytes) -> None:
    for stream in re.findall(rb"stream\r?\n(.*?)endstream", file, re.DOTALL):
        with suppress(zlib.error):
            stream = zlib.decompress(stream)
        if b" Tf" in stream:
            # The target's pages have the fonts F1 to F3.
            add("pdf", re.sub(rb"/\S+(?= [\d.]+ Tf)", lambda font: b"/F%d" % (1 + sum(font[0]) % 3), stream))


def add_warc(message: str) -> None:
    records = [
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://a.example/\r\nContent-Type: application/http\r\n"
        f"Content-Length: {len(message.encode())}\r\n\r\n{message}\r\n\r\n".encode()
        for kind in ["response", "resource"]
    ]
    add("warc", b"".join(records))
    add("warc", b"".join(gzip.compress(record, mtime=0) for record in records))


def add_source(target: str, strings: set[str]) -> None:
    words = sorted(text.encode() for text in strings if 0 < len(text.encode()) <= MAX_WORD_BYTES)
    lines = ['"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words]
    (CORPUS / f"{target}.dict").write_text("".join(lines))
    for text in strings:
        if target == "warc" and text.startswith("HTTP/"):
            add_warc(text)
        elif target == "url_list":
            add(target, re.sub(r"\b[AB]\b", "https://a.example/x", text).encode())
        elif target == "css" and re.search(r"[:{]", text):
            add(target, text.encode())
        elif target in ["html", "formats"] and len(text) > MAX_WORD_BYTES:
            add_body(text)


def main() -> None:
    for spec in (ROOT / "specs").rglob("*.toml"):
        add("spec", spec.read_bytes())
    add("capsule", (ROOT / "tests/occamflow/released/read.json").read_bytes())
    for file in (ROOT / "golden").rglob("*.*"):
        if file.suffix == ".toml":
            add("golden_case", file.read_bytes())
            for body in bodies_in(tomllib.loads(file.read_text())):
                add_body(body)
        elif file.suffix == ".pdf":
            add_pdf(file.read_bytes())
        elif file.suffix in [".html", ".ipynb", ".json", ".md", ".xhtml"]:
            add_body(file.read_text(errors="replace"))
    for target, sources in SOURCES.items():
        add_source(target, {text for source in sources for text in strings_in(ROOT / source)})


if __name__ == "__main__":
    main()
