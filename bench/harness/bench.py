"""What every table needs: a folder, a way to print itself, and a record of missed targets."""
import math
import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
WORKLOADS = SOURCE / "bench" / "workloads"
C_FLAGS = ["-O2", "-g", "-pthread", f"-I{SOURCE}/include"]
COMPILERS = {".c": ["cc", *C_FLAGS], ".cpp": ["c++", "-std=c++17", *C_FLAGS],
             ".rs": ["rustc", "--edition=2021", "-O", "-g"]}


@dataclass
class Bench:
    folder: Path
    rounds: int
    workloads: list[str]
    misses: list[str] = field(default_factory=list)

    def compile(self, name: str, *flags: str | Path) -> Path:
        """Compiles a program of bench/workloads, to a separate file for each set of flags."""
        target = self.folder / (f"{name}-{hash(flags):x}" if flags else name)
        if not target.exists():
            source, = WORKLOADS.glob(f"{name}.*")
            subprocess.run([*COMPILERS[source.suffix], source, *flags, "-o", target], check=True)
        return target

    def at_most(self, limit: float, figure: float, what: str, digits: int = 2) -> str:
        """The figure as a cell, in bold if it misses its target."""
        cell = f"{figure:,.{digits}f}"
        if figure <= limit:
            return cell
        self.misses.append(f"{what} is {figure:,.{digits + 1}f}, over {limit:,.{digits + 1}f}")
        return f"**{cell}**"


def added_fraction(ours: float, theirs: float) -> float:
    """Our added time over the peer's, from two slowdowns. Infinite if the peer added none."""
    # Rounding keeps an exact fifth from going over its limit by a floating-point error.
    return round(max(ours - 1, 0) / (theirs - 1), 9) if theirs > 1 else math.inf


def geometric_mean(figures: Iterable[float]) -> float:
    """Each figure has a floor, so that one near zero, from noise, cannot decide the mean."""
    return statistics.geometric_mean(max(figure, 0.01) for figure in figures)


def row(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int)
             else f"{cell:,.2f}" for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def headings(*names: str) -> None:
    row(*names)
    row("---", *["---:"] * (len(names) - 1))
