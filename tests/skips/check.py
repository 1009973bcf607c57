"""Fails on each skip that allowed.txt does not list. Usage: check.py REPORT...

A report is the JUnit file of a run of CTest or of pytest.
"""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

ALLOWED = Path(__file__).with_name("allowed.txt")
NO_REASON = "no reason was given"

Skip = tuple[str, str]  # the test, and the reason


def skips_in_output(entry: str, output: str) -> list[Skip]:
    """A program prints 'skipped: why', for itself or for the cmocka case that it is running."""
    running, reasons = entry, {}
    for mark, text in re.findall(r"^(\[ RUN +\]|\[ +SKIPPED \]|skipped:) (.*)", output, re.MULTILINE):
        if "RUN" in mark:
            running = f"{entry} {text}"
        elif mark == "skipped:":
            reasons[running] = text
        elif "test(s)" not in text:
            reasons.setdefault(f"{entry} {text}", NO_REASON)
    return list(reasons.items())


def skips_in_report(report: str) -> Iterator[Skip]:
    for case in ElementTree.parse(report).iter("testcase"):
        name, skipped = case.attrib["name"], case.find("skipped")
        if status := case.get("status"):  # which only CTest gives
            found = skips_in_output(name, case.findtext("system-out", ""))
            yield from found or [(name, NO_REASON)] * (status in ("notrun", "disabled"))
        elif skipped is not None:
            # A module that is skipped whole has its reason only in the text.
            module = case.attrib["classname"]
            reason = skipped.attrib["message"] if module else skipped.text or NO_REASON
            yield f"{module.removeprefix('tests.python.')} {name}".strip(), reason


def allowed_patterns() -> Iterator[Skip]:
    tests: list[str] = []
    for line in ALLOWED.read_text().splitlines():
        if line.startswith(" "):
            yield from ((f"{test} *", line.strip()) for test in tests)
        elif not line.startswith("#"):
            tests = line.split()


def main(reports: list[str]) -> int:
    allowed = list(allowed_patterns())
    skips = [(report, *skip) for report in reports for skip in skips_in_report(report)]
    refused = [
        f"{report}: {test}: {reason}"
        for report, test, reason in skips
        if not any(fnmatchcase(f"{test} ", tests) and fnmatchcase(reason, why) for tests, why in allowed)
    ]
    print(*refused, f"{len(refused)} of {len(skips)} skips are not in {ALLOWED}", sep="\n")
    return bool(refused)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
