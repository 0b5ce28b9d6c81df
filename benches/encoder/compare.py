"""Our encoder beside PyTorch on one core: CPU time, and how far the outputs differ. docs/models.md has the commands."""

import argparse
import json
import math
import os
import re
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, PreTrainedTokenizerFast

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "engine/models/tests/models/reference.json"
PASSAGE_WORDS = 45
BATCH = 16

Inputs = list[list[str]]
Outputs = list[list[float]]


@dataclass(frozen=True)
class Model:
    arguments: str
    name: str
    max_tokens: int


MODELS = [
    Model("embed", "sentence-transformers/all-MiniLM-L6-v2", 256),
    Model("rerank", "cross-encoder/ms-marco-MiniLM-L6-v2", 512),
    Model("entail", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", 512),
    Model("embed multilingual", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 128),
    Model("rerank multilingual", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", 512),
]


class Reference:
    def __init__(self, model: Model) -> None:
        self.model = model
        # AutoTokenizer would replace the normalizer that DeBERTa was trained with.
        self.tokenizer = PreTrainedTokenizerFast.from_pretrained(model.name)
        kind = AutoModel if model.arguments.startswith("embed") else AutoModelForSequenceClassification
        self.network = kind.from_pretrained(model.name, dtype=torch.float32).eval()
        self.tokens = 0

    def run(self, inputs: Inputs) -> Outputs:
        """In batches of like length, as sentence-transformers makes them, so that little is padding."""
        order = sorted(range(len(inputs)), key=lambda index: sum(map(len, inputs[index])))
        outputs: dict[int, list[float]] = {}
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            outputs.update(zip(batch, self.run_batch([inputs[index] for index in batch]), strict=True))
        return [outputs[index] for index in range(len(inputs))]

    def run_batch(self, inputs: Inputs) -> Outputs:
        columns = [list(column) for column in zip(*inputs, strict=True)]
        encoded = self.tokenizer(
            *columns,
            padding=True,
            truncation=True,
            max_length=self.model.max_tokens,
            return_token_type_ids=True,
            return_tensors="pt",
        )
        self.tokens += int(encoded["attention_mask"].sum())
        with torch.inference_mode():
            result = self.network(**encoded)
        if self.model.arguments.startswith("embed"):
            values = torch.nn.functional.normalize(
                (result.last_hidden_state * encoded["attention_mask"][..., None]).sum(1)
            )
        elif self.model.arguments == "entail":
            values = result.logits.softmax(-1)
        else:
            values = result.logits
        outputs: Outputs = values.tolist()
        return outputs


def ours(binary: Path, model: Model, inputs: Inputs) -> tuple[Outputs, float]:
    """The outputs, and the CPU seconds of the whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    lines = "\n".join(map(json.dumps, inputs))
    done = subprocess.run(
        [binary, *model.arguments.split()], input=lines, stdout=subprocess.PIPE, text=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return list(map(json.loads, done.stdout.splitlines())), cpu_s


def inputs_for(model: Model, text: str) -> Inputs:
    words = re.sub(r"[|`#*]", " ", text).split()
    passages = [" ".join(words[start : start + PASSAGE_WORDS]) for start in range(0, len(words), PASSAGE_WORDS)]
    if model.arguments.startswith("embed"):
        return [[passage] for passage in passages[:400]]
    if model.arguments.startswith("rerank"):
        return [["What happens when a page is too long for the budget?", passage] for passage in passages[:400]]
    return [[passage, " ".join(passage.split()[::3])] for passage in passages[:64]]


def compare(binary: Path, model: Model, text: str) -> None:
    inputs = inputs_for(model, text)
    reference = Reference(model)
    reference.run(inputs[:BATCH])
    reference.tokens = 0
    began = time.process_time()
    expected = reference.run(inputs)
    theirs = time.process_time() - began

    ours(binary, model, [])
    _, load = ours(binary, model, [])
    actual, total = ours(binary, model, inputs)
    distances = [math.dist(one, other) for one, other in zip(actual, expected, strict=True)]
    work = total - load
    print(
        f"{model.arguments:20} {reference.tokens / work:6.0f} tokens/s, PyTorch {reference.tokens / theirs:6.0f}:"
        f" {theirs / work:.2f}x; load {load * 1000:.0f} ms;"
        f" distance mean {sum(distances) / len(distances):.3f}, worst {max(distances):.3f}"
    )


def record() -> None:
    """Fills in the outputs for the inputs that the test's file lists."""
    cases = json.loads(REFERENCE.read_text())
    for model in MODELS:
        own = [case for case in cases if case["model"] == model.arguments]
        for case, output in zip(own, Reference(model).run([case["input"] for case in own]), strict=True):
            case["output"] = [round(value, 4) for value in output]
    REFERENCE.write_text("[\n" + ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases) + "\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/examples/encode")
    parser.add_argument("--text", type=Path, nargs="+", default=sorted(ROOT.glob("docs/*.md")), help="what to encode")
    parser.add_argument("--multilingual", action="store_true", help="those models too")
    parser.add_argument("--record", action="store_true", help=f"write PyTorch's outputs to {REFERENCE.name}")
    options = parser.parse_args()
    torch.set_num_threads(1)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if options.record:
        record()
        return
    text = "\n".join(file.read_text() for file in options.text)
    for model in MODELS:
        if options.multilingual or "multilingual" not in model.arguments:
            compare(options.binary, model, text)


if __name__ == "__main__":
    main()
