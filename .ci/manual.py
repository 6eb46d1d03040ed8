#!/usr/bin/env python3
"""Checks the limits on the size of `src` and of the manual, and that every link between the pages leads somewhere."""

import re
import subprocess
import sys
from pathlib import Path

MOST_LINES = 21_999
MOST_WORDS = 23_000


def tracked(*patterns):
    names = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns])
    return [path for name in names.decode().split("\0") if (path := Path(name)).is_file()]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: the link {link} leads nowhere"


def main():
    lines = sum(len(file.read_text().splitlines()) for file in tracked("src/*.rs"))
    words = sum(len(page.read_text().split()) for page in tracked("README.md", "CONTRIBUTING.md", "docs/*.md"))
    print(f"src has {lines:,} lines of Rust, and the manual has {words:,} words")

    faults = [fault for page in tracked("*.md") for fault in broken_links(page)]
    if lines > MOST_LINES:
        faults.append(f"src may have at most {MOST_LINES:,} lines")
    if words > MOST_WORDS:
        faults.append(f"the manual may have at most {MOST_WORDS:,} words")
    sys.exit("\n".join(faults) or 0)


main()
