#!/usr/bin/env python3
"""Usage: .ci/named_breaks.py VERSION <REPORT

Reads a failed report of cargo-semver-checks, and passes only if CHANGELOG.md names each item that broke.
The name must stand in backticks under a heading "Breaks in the Rust API", in a version that came after VERSION.
"""

import re
import sys
from pathlib import Path

HEADING = "### Breaks in the Rust API"
# A line of the report starts with the item, as in "struct snowmint::Id" or "method list of trait Store".
ITEM = re.compile(
    r"(?:(?:associated|constant|enum|feature|field|function|macro|method|mod|static|struct|trait|type|variant) )*"
    r"(?P<path>[\w<>:.-]+)(?: (?:of|in) (?:struct|trait|variant) (?P<owner>[\w:]+))?"
)


def short_name(path):
    """A path without its modules: `Store::list` for `snowmint::store::Store::list`, `open` for `store::open`."""
    parts = re.findall(r"[\w-]+", path)
    first_type = next((place for place, part in enumerate(parts) if part[0].isupper()), -1)
    return "::".join(parts[first_type:])


def broken_items(report):
    lists = re.findall(r"^Failed in:\n((?:  \S.*\n)+)", report, re.MULTILINE)
    items = (ITEM.match(line.strip()) for lines in lists for line in lines.splitlines())
    return {short_name(f"{item['owner'] or ''}::{item['path']}") for item in items}


def named_items(changelog, last_version):
    newer, found, _ = changelog.partition(f"\n## {last_version}\n")
    if not found:
        sys.exit(f"CHANGELOG.md has no heading for the last release, {last_version}")
    sections = re.findall(f"^{HEADING}\n(.*?)(?=^#|\\Z)", newer, re.MULTILINE | re.DOTALL)
    return {short_name(path) for path in re.findall(r"`(\w[\w:.-]*)`", "".join(sections))}


def main():
    broken = broken_items(sys.stdin.read() + "\n")
    if not broken:
        sys.exit("the check of the API failed, but its report lists no item")
    unnamed = broken - named_items(Path("CHANGELOG.md").read_text(), sys.argv[1])
    if unnamed:
        sys.exit(f"CHANGELOG.md does not name these under '{HEADING}': {', '.join(sorted(unnamed))}")
    print(f"CHANGELOG.md names each break: {', '.join(sorted(broken))}")


main()
