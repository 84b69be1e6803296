"""The Python in the README and the docs runs."""

import re
import shutil

import pytest
from conftest import ROOT, bars
from PIL import Image

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_python_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "exports", "exports")
    for i, (image, label) in enumerate(zip(*bars(30), strict=True)):
        folder = tmp_path / "photos" / ["daisy", "roses", "tulips"][label]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(folder / f"{i}.png")
    Image.new("RGB", (256, 256), "blue").save("labels.png")
    for block in blocks(page):
        exec(block.replace("minutes=10", "steps=2"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
