"""The program behind table.json. Its arguments arrive as JSON on standard input."""

import csv
import json
import sys
from collections import Counter
from pathlib import Path

arguments = json.load(sys.stdin)
with Path(arguments["path"]).open(newline="", encoding="utf-8-sig") as file:
    rows = csv.DictReader(file)
    if arguments["column"] not in (rows.fieldnames or []):
        sys.exit(f"no such column; choose from: {', '.join(rows.fieldnames or [])}")
    counts = Counter(row[arguments["column"]] for row in rows)
for value, count in counts.most_common(arguments.get("top", 10)):
    print(count, value)
