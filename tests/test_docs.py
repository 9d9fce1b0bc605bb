"""The examples in the docs, run page by page in an empty folder.

A block with title="NAME" is saved as that file. Python blocks are run, and so is every `aisleguard` command in a
`sh` block. A whole scenario in a `toml` block must load. Shell blocks that set up a machine, take minutes or never
end are marked `bash` instead.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from scenarios.load import load, parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, cli):
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            (tmp_path / title).write_text(text, encoding="utf-8")
        elif language == "python":
            done = subprocess.run([sys.executable, "-c", text], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        elif language == "toml" and {"floor", "demand"} <= parse(text).keys():
            (tmp_path / "example.toml").write_text(text, encoding="utf-8")
            assert load(tmp_path / "example.toml").demands
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("aisleguard "):
                    done = cli(*shlex.split(line, comments=True)[1:])
                    assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
