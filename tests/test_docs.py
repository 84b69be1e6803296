"""The code in the README, the docs and the notebook runs."""

import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, bars
from PIL import Image

import zoo
from zoo.editing import Editor

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def briefly(code):
    return re.sub(r"minutes=\d+", "steps=2", code)


@pytest.fixture
def _users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "exports", "exports")
    for i, (image, label) in enumerate(zip(*bars(30), strict=True)):
        folder = tmp_path / "photos" / ["daisy", "roses", "tulips"][label]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(folder / f"{i}.png")
    (tmp_path / "drawings").mkdir()
    for name in ("labels.png", "drawings/one.png"):
        Image.new("RGB", (256, 256), "blue").save(name)
    for name in ("map.png", "seven.png"):
        Image.new("L", (256, 256), 1).save(name)


@pytest.mark.usefixtures("_users_files")
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_python_blocks(page):
    for block in blocks(page):
        exec(briefly(block), {"__name__": "__main__"})


@pytest.mark.usefixtures("_users_files")
def test_the_commands_that_need_only_a_preset(command):
    lines = (line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines())
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("zoo ")]
    chosen = [x for x in commands if set(x[1:2]) & set(zoo.list_presets()) and "--data" not in x]
    assert len(chosen) > 10
    for words in chosen:
        status, _, errors = command(*words)
        assert status == 0, (words, errors)


@pytest.mark.usefixtures("_users_files")
def test_the_readme_retrains_and_exports(command):
    for line in "".join(blocks(ROOT / "README.md", "sh")).splitlines():
        if line.startswith(("zoo train", "zoo export")):
            _, *words = shlex.split(line.replace("--minutes 10", "--steps 2"), comments=True)
            assert command(*words)[0] == 0
    assert zoo.load("app").condition.names == ("daisy", "roses", "tulips")


@pytest.mark.skipif(os.name == "nt", reason="Colab's shell is Linux's")
def test_the_notebook(tmp_path):
    """Every command after the install, and every picture that it shows."""
    cells = json.loads((ROOT / "docs" / "tour.ipynb").read_bytes())["cells"]
    _install, *code = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    for line in "\n".join(code).splitlines():
        if line.startswith("!"):
            brief = line[1:].replace("--minutes 2", "--steps 2")
            script = f'zoo() {{ {shlex.quote(sys.executable)} -m zoo "$@"; }}; {brief}'
            subprocess.run(script, shell=True, cwd=tmp_path, check=True)
        elif shown := re.fullmatch(r'Image\("(.*)"\)', line):
            Image.open(tmp_path / shown[1]).verify()
    assert zoo.load(tmp_path / "app").condition.names == ("Trouser", "Sneaker", "Bag")


def test_public_names_have_an_example():
    methods = [method for name, method in vars(Editor).items() if name[0] != "_"]
    methods = [x for x in methods if x not in (Editor.blender, Editor.find_noise)]
    methods += [getattr(zoo.ACGAN, name) for name in ("compile", "fit", "calibrate", "export")]
    public = [*(getattr(zoo, name) for name in zoo.__all__), *methods]
    assert [x for x in public if "Example:" not in (inspect.getdoc(x) or "")] == []


def test_public_functions_have_a_signature():
    for function in (zoo.load, zoo.train, zoo.evaluate, zoo.recipe):
        assert inspect.signature(function).parameters


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!http)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
