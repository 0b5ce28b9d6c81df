"""Recall and precision of `occamflow duplicates` on a job's pages and a lightly edited copy of each."""

import argparse
import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SEED = 7

Edit = Callable[[str, random.Random], str]


def change_a_character(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text))
    return f"{text[:at]}q{text[at + 1 :]}"


def replace_words(share: float) -> Edit:
    def edit(text: str, rng: random.Random) -> str:
        words = text.split(" ")
        for at in rng.sample(range(len(words)), max(1, round(len(words) * share))):
            words[at] = f"edited{rng.randrange(1000)}"
        return " ".join(words)

    return edit


def cut_a_tenth(text: str, rng: random.Random) -> str:
    words = text.split(" ")
    length = len(words) // 10
    start = rng.randrange(len(words) - length)
    return " ".join(words[:start] + words[start + length :])


def add_a_notice(text: str, rng: random.Random) -> str:
    return (
        f"Updated on {rng.randrange(1, 29)} March.\n\n{text}\n\nReprinted with the permission of its first publisher."
    )


EDITS: dict[str, Edit] = {
    "one character changed": change_a_character,
    "1% of words replaced": replace_words(0.01),
    "3% of words replaced": replace_words(0.03),
    "a tenth cut out": cut_a_tenth,
    "a date and a notice added": add_a_notice,
}


def write_rows(pages: list[str], rows: Path) -> Counter[str]:
    """Gives how many copies each edit made."""
    rng = random.Random(SEED)
    made = Counter[str]()
    with rows.open("w") as out:
        for page, text in enumerate(pages):
            print(json.dumps({"ok": True, "markdown": text, "input": {"page": page}}), file=out)
        for page, text in enumerate(pages):
            name = rng.choice(list(EDITS))
            made[name] += 1
            row = {"ok": True, "markdown": EDITS[name](text, rng), "input": {"page": page, "edit": name}}
            print(json.dumps(row), file=out)
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path, help="the --out folder of `occamflow batch`")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/occamflow")
    options = parser.parse_args()
    with (options.job / "part-0.jsonl").open() as file:
        pages = [row["markdown"] for row in map(json.loads, file) if row["ok"]]

    with tempfile.TemporaryDirectory() as folder:
        made = write_rows(pages, Path(folder) / "part-0.jsonl")
        output = subprocess.run([options.binary, "duplicates", folder], check=True, stdout=subprocess.PIPE).stdout
    reported = [json.loads(line) for line in output.splitlines()]
    # Only a copy that is traced to its own page is right, although a collection may hold duplicates of its own.
    right = [pair for pair in reported if pair["input"]["page"] == pair["duplicateOf"]["page"]]
    found = Counter(pair["input"]["edit"] for pair in right)
    for name in EDITS:
        print(f"{name}: {found[name]} of {made[name]}")
    print(f"recall {len(right) / len(pages):.3f}, precision {len(right) / len(reported):.3f}")
    for pair in reported:
        if pair not in right and "edit" not in pair["input"]:
            print(f"among the pages themselves: {json.dumps(pair)}")


if __name__ == "__main__":
    main()
