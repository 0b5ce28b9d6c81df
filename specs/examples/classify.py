"""Labels each row by the first kind whose pattern its text has."""

import json
import re
import sys

KINDS: dict[str, str] = {"duty": r"\b(must|shall)\b", "advice": r"\bshould\b", "option": r"\bmay\b"}

for line in sys.stdin:
    row = json.loads(line)
    row["kind"] = next((kind for kind, pattern in KINDS.items() if re.search(pattern, row["text"], re.I)), "other")
    print(json.dumps(row), flush=True)
