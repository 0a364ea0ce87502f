"""Builds and runs spin's verifier."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

MODEL = Path(__file__).parent
DEPTH_MAX = 2_000_000
MEGABYTES_MAX = 3000


class CheckFailed(Exception):
    pass


@dataclass
class Search:
    output: str
    states: int
    errors: int


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise CheckFailed(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


def copy_model(folder: Path) -> None:
    for source in MODEL.glob("*.pml"):
        shutil.copy(source, folder)


def build(folder: Path, source: str, defines: list[str], c_options: list[str]) -> None:
    (folder / "pan.c").unlink(missing_ok=True)
    output = run(folder, "spin", *defines, "-a", source)
    if "Error" in output:
        raise CheckFailed(output)
    run(folder, "gcc", "-w", "-DNOREDUCE", "-DNOFAIR", f"-DMEMLIM={MEGABYTES_MAX}", *c_options, "-o", "pan", "pan.c")


def search(folder: Path, *options: str) -> Search:
    """A search that finds no error must have been whole: pan itself calls one that it cut short a success."""
    output = run(folder, "./pan", "-n", f"-m{DEPTH_MAX}", *options)
    errors = re.search(r"errors: (\d+)", output)
    states = re.search(r"([\d.e+]+) states, stored", output)
    was_cut_short = re.search("too small|MEMLIM|out of memory|Search not completed", output)
    if not errors or not states or (was_cut_short and errors[1] == "0"):
        raise CheckFailed(f"The search is incomplete:\n{output[-2000:]}")
    return Search(output, int(float(states[1])), int(errors[1]))
