"""Runs the commands that a page of the manual shows, and holds their output against the page's.

The output must be what is shown, from its first line to its last, with these allowances:

- A line that is only `…` stands for any lines.
- Spaces and line breaks may differ, and so may the length of a bar. "about" may come before a
  figure, and "(inlined)" after a frame.
- A figure may differ, since times, pids and many sizes depend on the machine. But it must be exact
  if it is in a name such as `main.cpp:53`, is in a verdict such as `Passed: 2 rules held`, or is
  quoted in the page's prose. If the prose rounds it, as "about 8 MiB" does 8.14 MiB, it must be
  within a fifth of the rounded size.

A command must exit with 0, unless the next one is `echo $?`, whose output is exact.
"""
import contextlib
import os
import re
import subprocess

from support import BUILD, run, started

UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
NUMBER = r"\d+(?:[.,]\d+)*"
SIZE = rf"{NUMBER}\s+(?:{'|'.join(UNITS)})\b"
ANY_FIGURE = rf"{SIZE}(?:\s+a\s+second)?|{NUMBER}(?:\s+[µm]?s\b)?"
FIGURE = re.compile(rf"(?<![\w:.,#])({ANY_FIGURE})(?!\w)")
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```\n")
VERDICT = re.compile(r"Passed:|Failed:|\d+$")


def commands_of(text):
    """Each command, and the output that is shown for it."""
    return re.findall(r"(?ms)^\$ (.*?[^\\|])\n(.*?)(?=^\$ |^```)", text)


def bytes_of(size):
    number, unit = size.split()
    return float(number.replace(",", "")) * UNITS[unit]


def is_near(figure, size, within):
    return re.fullmatch(SIZE, figure) and abs(bytes_of(figure) / bytes_of(size) - 1) <= within


def without_noise(text):
    return re.sub(r"█+|\(inlined\)|\babout\s+(?=\d)", "", text)


class Prose:
    """What the sentences of a page say about the figures in its outputs."""

    def __init__(self, page):
        text = " ".join(BLOCK.sub("", page).split())
        self.rough = re.findall(rf"\babout ({SIZE})", text)
        self.exact = set(FIGURE.findall(re.sub(rf"\babout {SIZE}", "", text)))

    def pattern_of(self, lines):
        """A regular expression for these lines, and the rough size for each of its groups."""
        words, sizes = [], []
        for line in lines:
            parts = [line] if VERDICT.match(line) else FIGURE.split(line)
            pattern = ""
            for index, part in enumerate(parts):
                if index % 2 == 0 or part in self.exact:
                    pattern += r"\s+".join(map(re.escape, re.split(r"\s+", part)))
                elif size := next((size for size in self.rough if is_near(part, size, 0.1)), None):
                    pattern += f"({ANY_FIGURE})"
                    sizes.append(size)
                else:
                    pattern += f"(?:{ANY_FIGURE})"
            words.append(pattern)
        return r"^ *" + r"\s+".join(words) + r" *$", sizes

    def check(self, shown, output):
        """Fails unless the output is what is shown."""
        rest = without_noise(output)
        pieces = re.split(r"(?m)^…$", without_noise(shown))
        for index, piece in enumerate(pieces):
            if lines := [line.strip() for line in piece.splitlines() if line.strip()]:
                pattern, sizes = self.pattern_of(lines)
                found = re.search((r"\A\s*" if index == 0 else "") + pattern, rest, re.MULTILINE)
                assert found, f"The page shows:\n{piece}\nThe output is:\n{output}"
                for figure, size in zip(found.groups(), sizes):
                    assert is_near(figure, size, 0.2), f"{figure} is not about {size}:\n{output}"
                rest = rest[found.end():]
        is_open_ended = len(pieces) > 1 and not pieces[-1].strip()
        assert is_open_ended or not rest.strip(), f"The page leaves out:\n{rest}"


class Reader:
    """Follows a page in a folder, one command after another."""

    def __init__(self, page, folder):
        text = page.read_text()
        self.prose, self.steps, self.folder = Prose(text), commands_of(text), folder
        assert len(self.steps) == len(re.findall(r"(?m)^\$ ", text)) > 0
        self.status = 0

    def _shell(self):
        # The system's Python is the one that has numpy.
        return {"cwd": self.folder, "stderr": subprocess.STDOUT,
                # Under `make check`, rustc would warn that it cannot reach the jobserver.
                "env": {"PATH": f"{BUILD}:/usr/bin:{os.environ['PATH']}", "MAKEFLAGS": ""}}

    def next_command(self):
        return self.steps[0][0] if self.steps else ""

    def run(self):
        """Runs the next command, and returns its output."""
        command, shown = self.steps.pop(0)
        finished = run("sh", "-c", f"(exit {self.status}); {command}", status=None, **self._shell())
        self.status = finished.returncode
        assert self.status == 0 or self.next_command() == "echo $?", command + finished.stdout
        self.prose.check(shown, finished.stdout)
        if entered := re.search(r"\bcd (\S+)$", command):
            self.folder /= entered[1]
        return finished.stdout

    def run_until(self, words=None):
        """Runs the commands before the next that has these words, or else all that are left."""
        outputs = []
        while self.steps and not (words and words in self.next_command()):
            outputs.append(self.run())
        return outputs

    @contextlib.contextmanager
    def start(self):
        """Leaves the next command running, once it has printed as many lines as are shown."""
        command, shown = self.steps.pop(0)
        with started("sh", "-c", "exec " + command.removesuffix("&"), **self._shell()) as process:
            self.prose.check(shown, "".join(process.stdout.readline() for _ in shown.splitlines()))
            yield process
