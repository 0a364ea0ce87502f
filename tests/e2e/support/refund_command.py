"""A `command:` executor whose effect is a line in sent.jsonl. It crashes afterwards if the reason is "crash"."""

import json
import sys
from pathlib import Path

job = json.load(sys.stdin)
with Path("sent.jsonl").open("a+") as file:
    if job["do"] == "send":
        print(json.dumps(job), file=file)
    file.seek(0)
    reports = [
        {"verdict": "succeeded", "outcome_id": f"line_{number}"}
        for number, line in enumerate(file, 1)
        if json.loads(line)["operation_id"] == job["operation_id"]
    ]
if job["do"] == "send" and job["arguments"].get("reason") == "crash":
    sys.exit(1)
print(json.dumps(reports[-1] if job["do"] == "send" else {"found": reports}))
