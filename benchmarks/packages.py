"""Packages that the benchmarks read or run, fetched once into a folder outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

_DEFAULT_HOME = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "raylint-benchmarks")
HOME = Path(os.environ.get("RAYLINT_BENCHMARK_DIR", _DEFAULT_HOME)).expanduser().resolve()


def corpus(name: str = "corpus.txt") -> list[str]:
    lines = Path(__file__).parent.joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def install(requirement: str) -> Path:
    """The folder that holds this one package's files. Nothing in it is built or run."""
    folder = HOME / "packages" / requirement.replace("==", "-")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "package")
            _pip(
                Path(sys.executable),
                *("--no-deps", "--only-binary", ":all:", "--no-compile"),
                *("--python-version", "3.12", "--ignore-requires-python"),
                *("--target", str(draft), requirement),
            )
            draft.rename(folder)
    return folder


def tools(name: str, *requirements: str, refresh: bool = False) -> Path:
    """The `bin` folder of an environment with these requirements and nothing else."""
    folder = HOME / "tools" / name
    receipt, wanted = folder / "receipt.txt", "\n".join((sys.version, *requirements))
    python = folder / "bin" / "python"
    if not receipt.is_file() or receipt.read_text(encoding="utf-8") != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        venv.create(folder, with_pip=True, symlinks=True)
        _pip(python, *requirements)
        receipt.write_text(wanted, encoding="utf-8")
    elif refresh:
        _pip(python, "--force-reinstall", "--no-deps", *requirements)
    return python.parent


def _pip(python: Path, *words: str) -> None:
    print(f"Installing {words[-1]}", file=sys.stderr)
    command = [str(python), "-m", "pip", "install", "--quiet", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"pip could not install {words[-1]}:\n{done.stderr.strip()}")
