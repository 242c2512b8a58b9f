"""Holds the C++ folders to the table in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PUBLIC = ROOT / "include/unbraid"
INCLUDE = re.compile(r'^#include ["<](.+?)[">]', re.MULTILINE)
ROW = re.compile(r"^\| `src/(\w+)/` \|.*\|(.*)\|$", re.MULTILINE)
FOLDERS = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
USES = {
    folder: set(re.findall(r"\w+", uses)) & FOLDERS
    for folder, uses in ROW.findall((ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
}


def includes(path):
    return INCLUDE.findall(path.read_text(encoding="utf-8"))


def folders_used(path):
    used = {part for name in includes(path) for part in Path(name).parent.parts[:1]} & FOLDERS
    # A pass's header may bring a kernel's along, so calls count as well as includes.
    if "kernels::active" in path.read_text(encoding="utf-8"):
        used.add("kernels")
    return used


def test_every_folder_has_a_row_and_uses_only_those_above_it():
    assert set(USES) == FOLDERS
    for place, (folder, uses) in enumerate(USES.items()):
        assert uses <= set(list(USES)[:place]), folder


@pytest.mark.parametrize(
    "folder",
    [*(f"src/{name}" for name in sorted(FOLDERS)), "include", "python/binding", "examples"],
)
def test_a_folder_uses_only_what_the_table_allows(folder):
    name = folder.removeprefix("src/")
    allowed = USES.get(name, set()) | {name}
    files = list((ROOT / folder).rglob("*.[ch]pp"))
    assert files
    assert {path: wrong for path in files if (wrong := folders_used(path) - allowed)} == {}


def test_one_header_brings_the_whole_public_api():
    reached = ["unbraid.hpp"]
    for header in reached:
        named = {Path(name).name for name in includes(PUBLIC / header) if "unbraid/" in name}
        reached += named - set(reached)
    assert set(reached) == {path.name for path in PUBLIC.iterdir()}
