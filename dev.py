#!/usr/bin/env python3
"""Runs Footfall from this checkout. What a command needs, Blender included, is fetched into .dev/ on first use."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".dev"
PYTHON_FOR_BPY = {"4.5": "3.11", "5.2": "3.13", "4.2": "3.11"}  # the first that this machine can run is the default
TEST_TOOLS = ["pytest", "pytest-xdist", "hypothesis", "pillow"]
CHECK_TOOLS = ["ruff==0.17.8", "mypy==2.5.0", "numpy==2.2.6", "fake-bpy-module-4.5==20260730"]
NOT_SOURCE = (".*", "__pycache__", "dev.py", "benchmarks", "build", "dist", "docs", "footfall-demo", "tests")


def demo(args: argparse.Namespace, rest: list[str]) -> None:
    """make the mannequin walk, save it and print its figures"""
    with_package(bpy_python(args.bpy), "-m", "footfall.cli", "demo", *rest)


def test(args: argparse.Namespace, rest: list[str]) -> None:
    """run the tests; other arguments go to pytest"""
    if not args.blender:
        run(bpy_python(args.bpy), "-m", "pytest", "-p", "no:pytest-blender", *rest, cwd=ROOT)
        return
    blender = Path(shutil.which(args.blender) or sys.exit(f"'{args.blender}' is not a program.")).absolute()
    runner = environment("runner", ["pytest-blender", *TEST_TOOLS])
    add_tools = f"import sys; sys.path.append({str(test_tools_for(blender, runner))!r})"
    options = ["--factory-startup", "--python-exit-code", "1", "--python-expr", add_tools]
    run(runner, "-m", "pytest", "--blender-executable", blender, *rest, "--", *options, cwd=ROOT)


def check(args: argparse.Namespace, rest: list[str]) -> None:
    """run ruff and strict mypy"""
    python = environment("checks", CHECK_TOOLS)
    run(python, "-m", "ruff", "check", ROOT)
    run(python, "-m", "ruff", "format", "--check", ROOT)
    mypy = ["-m", "mypy", "--config-file", ROOT / "pyproject.toml", "--cache-dir", HOME / "mypy"]
    with_package(python, *mypy, "-p", "footfall")
    scripts = ROOT / "docs" / "pictures.py", *(ROOT / "benchmarks").glob("*.py")
    with_package(python, *mypy, "--no-namespace-packages", *scripts)


def build(args: argparse.Namespace, rest: list[str]) -> None:
    """build the extension's zip in dist/"""
    python = bpy_python(args.bpy)
    builder = next(python.parent.parent.rglob("blender_ext.py"))  # what `blender -c extension` runs
    (ROOT / "dist").mkdir(exist_ok=True)
    run(python, builder, "build", "--source-dir", ROOT, "--output-dir", ROOT / "dist", *rest)


def bench(args: argparse.Namespace, rest: list[str]) -> None:
    """print the benchmarks' ratios"""
    with_package(bpy_python(args.bpy), ROOT / "benchmarks" / "bench.py", *rest)


def fit(args: argparse.Namespace, rest: list[str]) -> None:
    """fit the constants of the `run` or of the `animals` to clips"""
    with_package(bpy_python(args.bpy), ROOT / "benchmarks" / f"fit_{args.what}.py", *rest)


def pictures(args: argparse.Namespace, rest: list[str]) -> None:
    """make the manual's pictures again"""
    with_package(bpy_python(args.bpy), ROOT / "docs" / "pictures.py", *rest)


def run(*command: object, **options: object) -> None:
    if code := subprocess.run(list(map(str, command)), **options).returncode:
        sys.exit(code)


def with_package(python: Path, *arguments: object) -> None:
    """Run where `import footfall` finds a copy of the source, since the checkout's folder may have any name."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT, Path(folder, "footfall"), ignore=shutil.ignore_patterns(*NOT_SOURCE))
        imports = os.pathsep.join([folder, str(ROOT / "benchmarks")])
        run(python, "-P", *arguments, env={**os.environ, "PYTHONPATH": imports, "MYPYPATH": folder})


def environment(name: str, packages: list[str], base: str = sys.executable) -> Path:
    """The Python of a virtual environment that has these packages."""
    python = HOME / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt = HOME / name / "installed.txt"
    if not (python.exists() and receipt.exists() and receipt.read_text().split() == packages):
        print(f"Installing {', '.join(packages)} in {HOME / name}, once.", flush=True)
        run(base, "-m", "venv", HOME / name)
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages)
        receipt.write_text("\n".join(packages))
    return python


def bpy_python(asked: str | None) -> Path:
    versions = [asked] if asked else list(PYTHON_FOR_BPY)
    for version in versions:
        if base := find_python(PYTHON_FOR_BPY[version]):
            return environment(f"bpy-{version}", [f"bpy=={version}.*", "hatchling", *TEST_TOOLS], base)
    wanted = " or ".join(sorted({PYTHON_FOR_BPY[version] for version in versions}))
    sys.exit(
        f"Blender's bpy wheel needs Python {wanted}, and this is Python {sys.version.split()[0]}. "
        f"Install Python {wanted} (from python.org, or with pyenv), and run this again."
    )


def find_python(version: str) -> str | None:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    ask = f"import sys; sys.exit(not sys.version.startswith('{version}.'))"
    for python in (sys.executable, shutil.which(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")):
        if python and subprocess.run([python, "-c", ask], capture_output=True).returncode == 0:
            return str(python)
    return None


def test_tools_for(blender: Path, pip_python: Path) -> Path:
    """A folder with pytest and its company for Blender's own Python, which is left as it is."""
    ask = [
        blender,
        "-b",
        "--factory-startup",
        "--python-expr",
        "import sys; print('PYTHON=%d.%d' % sys.version_info[:2])",
    ]
    said = subprocess.run(ask, capture_output=True, text=True).stdout.partition("PYTHON=")[2].split()
    version = said[0] if said else sys.exit(f"'{blender}' did not start as Blender.")
    folder = HOME / f"test-tools-{version}"
    if not folder.exists():
        wheels = ["--only-binary=:all:", "--python-version", version, "--target", folder]
        run(pip_python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wheels, *TEST_TOOLS)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in (demo, test, check, build, bench, fit, pictures):
        options = commands.add_parser(command.__name__, help=command.__doc__, allow_abbrev=False)
        options.set_defaults(command=command)
        if command is fit:
            options.add_argument("what", choices=("run", "animals"))
        if command is not check:
            options.add_argument("--bpy", choices=sorted(PYTHON_FOR_BPY), help="the version of Blender's wheel")
        if command is test:
            options.add_argument("--blender", metavar="PATH", help="run under this executable, in place of the wheel")
    args, rest = parser.parse_known_args()
    args.command(args, rest)


if __name__ == "__main__":
    main()
