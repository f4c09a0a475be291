"""Small programs in awkward shapes, all model-labelled. Each folder's name says what it shows."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from raylint.cli import main

PROGRAMS = Path(__file__).with_name("programs")


def folders(kind):
    found = sorted((PROGRAMS / kind).iterdir())
    return pytest.mark.parametrize("folder", found, ids=lambda folder: folder.name)


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    def run(folder, *options):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)
        header = (folder / "main.py").read_text().partition("\n")[0]
        words = [*shlex.split(header.removeprefix("# args:")), *options]
        assert main([".", "--isolated", "--no-cache", "--output-format", "json", *words]) in (0, 1)
        return json.loads(capsys.readouterr().out)

    return run


@folders("correct")
def test_a_correct_program_gets_no_error_or_warning(folder, lint):
    assert [(finding["code"], finding["message"]) for finding in lint(folder)] == []


@folders("wrong")
def test_a_mistake_is_reported(folder, lint):
    wanted = (folder / "main.py").read_text().splitlines()[1].removeprefix("# want: ")
    assert wanted in [finding["code"] for finding in lint(folder)]


@folders("no_safe_fix")
def test_what_other_code_relies_on_is_not_changed(folder, lint, tmp_path):
    assert lint(folder, "--fix")
    assert (tmp_path / "main.py").read_text() == (folder / "main.py").read_text()
