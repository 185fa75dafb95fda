"""Writes a random Python program, whose lines take every form that a table of lines has."""
import random

# Sizes that the interpreter's own tables, which double, never have.
SIZES = range(9000, 16000)
FUNCTIONS = 25

ENDING = """
import json, os, tracemalloc
tracemalloc.start(1000)
for function in {roots}:
    function()
for trace in tracemalloc.take_snapshot().traces:
    if {sizes.start} <= trace.size < {sizes.stop} and trace.traceback[0].lineno == {line}:
        print(json.dumps([trace.size, [[f.filename, f.lineno] for f in reversed(trace.traceback)]]))
tracemalloc.stop()
print(end="", flush=True)
os._exit(0)
"""


def program(seed):
    chance = random.Random(seed)

    def gap():
        return "\n" * chance.choice([0, 0, 0, 1, 2, 3, 40, 130, 300, 5000])

    def work(number):
        if number and chance.random() < 0.15:
            return f"f{chance.randrange(number)}()"
        return f"kept.append(bytes({chance.randrange(SIZES.start, SIZES.stop - 100)}))"

    def statement(number):
        first, second = work(number), work(number)
        return chance.choice([
            first,
            f"({gap()}{first},{gap()}{second}{gap()})",
            f"({first}{gap()} if{gap()} {second} is None else 0)",
            f"[{first}{gap()} for _ in range(2)]",
            f"list({first} for _ in{gap()} [{second}])",
            f"(lambda:{gap()} {first})()",
            f"try:\n{gap()}        {first}; 1 / 0\n    except ZeroDivisionError:\n        {second}",
            f"for _ in range(2):\n{gap()}        {first}\n    else:\n        {second}",
            f"class Local:\n{gap()}        {first}",
            f"x = [{'len(kept), ' * 100}{first}]",
        ])

    source = "kept = []\n"
    for number in range(FUNCTIONS):
        source += f"def f{number}():\n"
        source += "".join(f"{gap()}    {statement(number)}\n" for _ in range(3))
    roots = f"[{', '.join(f'f{number}' for number in range(FUNCTIONS))}]"
    return source + ENDING.format(roots=roots, sizes=SIZES, line=source.count("\n") + 5)
