"""Runs the Python blocks of the manual and the recipes, in order, from a folder that has the repository's fixtures."""

import re
from pathlib import Path

import pytest
from conftest import ROOT


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("page", ["python.md", "recipes.md"])
def test_python_blocks_run(page: str, checkout: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert blocks
    monkeypatch.chdir(checkout)
    names: dict[str, object] = {}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page}, block {number}", "exec"), names)  # noqa: S102
