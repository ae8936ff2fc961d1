"""Prints one line that counts the tests in CTest's logs, with the reasons for those skipped.

CTest counts programs, and calls one passed even if it skipped all its tests.
"""

import re
import sys
from collections import Counter
from pathlib import Path

GOOGLETEST_PASSED = re.compile(r"^\[       OK \] ", re.MULTILINE)
GOOGLETEST_SKIPPED = re.compile(r": Skipped\n(.*?)\[  SKIPPED \] ", re.DOTALL)
# Node writes TAP, or from version 23 its own format.
NODE_PASSED = re.compile(r"^[#ℹ] pass (\d+)$", re.MULTILINE)
NODE_SKIPPED = re.compile(r"^ *(?:ok \d+ - .* # SKIP|﹣ .*?\) #(?: SKIP)?)(.*)$", re.MULTILINE)


def summary_of(folder: Path) -> str:
    log = (folder / "LastTest.log").read_text(encoding="utf-8", errors="replace")
    passed = len(GOOGLETEST_PASSED.findall(log)) + sum(map(int, NODE_PASSED.findall(log)))
    skipped = GOOGLETEST_SKIPPED.findall(log) + NODE_SKIPPED.findall(log)
    reasons = Counter(" ".join(reason.replace('"', "").split()) for reason in skipped)
    line = f"{passed} tests passed, {len(skipped)} skipped"
    if reasons:
        counts = (f"{count}: {why or 'no reason given'}" for why, count in reasons.most_common())
        line += f" ({'; '.join(counts)})"
    failures = folder / "LastTestsFailed.log"
    if failures.exists():
        names = re.findall(r":(.*)", failures.read_text(encoding="utf-8"))
        line = f"FAILED: {', '.join(names)}; {line}"
    return line


if __name__ == "__main__":
    print(summary_of(Path(sys.argv[1])))
