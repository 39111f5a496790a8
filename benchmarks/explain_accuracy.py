"""Scores `explain` on public reports that no case cites, and lists each answer that differs from its label.

No pattern was tuned on explain_unseen.jsonl. The patterns come from explain_reports.jsonl, so its score
is no estimate: some of its labels were set after the answer was seen. A test holds each of its reports
that is not `missed`. In both, `right` names the cases that would be a right first answer. It is
model-labelled, as are `kind` and `cause`. Each `log` is quoted from the report at its `url`,
with personal folders renamed to `user`.
"""

import io
import json
from collections import Counter
from pathlib import Path

from pytest_torchcompat._driver.atlas.log_reader import read_pieces
from pytest_torchcompat._driver.atlas.log_search import search_log
from pytest_torchcompat._shared.knowledge.matching import corpus_matcher


def score(path: Path) -> None:
    matcher = corpus_matcher()
    cited = {source for file in matcher.files.values() for source in file.case.sources}
    counts: dict[str, Counter[str]] = {}
    for report in map(json.loads, path.read_bytes().splitlines()):
        if report["url"] in cited:
            continue
        matches = search_log(read_pieces(io.BytesIO(report["log"].encode()), "log"), matcher).matches
        answer = matches[0].file.id if matches else ""
        verdict = "no match" if not answer else "right" if answer in report["right"] else "false"
        counts.setdefault(report["kind"], Counter())[verdict] += 1
        if verdict == "false" or (verdict == "no match" and report["kind"] != "negative"):
            print(f"  {verdict}: {report['url']} {answer}")
    for kind, tally in counts.items():
        print(f"{kind}: {tally['right']} right, {tally['false']} false, {tally['no match']} with no match")


for name in ("explain_reports.jsonl", "explain_unseen.jsonl"):
    print(f"\n{name}")
    score(Path(__file__).with_name(name))
