"""Runs commands in turn, so that a noisy machine slows them all alike."""
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    wall: float
    cpu: float  # of every child that was waited for
    output_bytes: int


def measure(command: Command, folder: Path) -> Cost:
    """{out} in the command stands for a path in the folder, which is emptied first."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    words = [str(word).replace("{out}", str(folder / "trace")) for word in command]
    environment = {**os.environ, "PYTHONMALLOC": "malloc"}
    while "=" in words[0]:
        name, value = words.pop(0).split("=", 1)
        environment[name] = value
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          env=environment) as child:
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
    if status:
        raise ValueError(f"failed with wait status {status}: {shlex.join(words)}")
    return Cost(wall, usage.ru_utime + usage.ru_stime,
                sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()))


def least_of_each(rounds: Iterable[Sequence[float]]) -> list[float]:
    return [min(figures) for figures in zip(*rounds)]


def best_of(rounds: int, commands: Mapping[str, Command], folder: Path) -> dict[str, Cost]:
    """The least of each figure. What each command last wrote stays in folder/LABEL."""
    costs = [[measure(command, folder / label) for label, command in commands.items()]
             for _ in range(rounds)]
    best = [least_of_each(runs) for runs in zip(*costs)]
    return {label: Cost(wall, cpu, int(size)) for label, (wall, cpu, size) in zip(commands, best)}


def peak_rss(command: Command, folder: Path, prefix: Command = ()) -> int:
    """Measured by GNU time, since a child of Python would inherit Python's peak RSS."""
    measure([*prefix, "time", "--format", "%M", "--output", folder / "peak", *command], folder)
    return int((folder / "peak").read_text()) * 1024
