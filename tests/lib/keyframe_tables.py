"""Reads and writes a keyframe by docs/keyframes.md, with none of heapsake's code."""
import functools
import re

import forge
from keyframes import entries_of
from support import SOURCE, only
from trace_reader import Input

KEYFRAME, RESUME = 24, 25
WHOLE = "all stacks", "keyframe"


@functools.cache
def tables():
    """The columns of each table in docs/keyframes.md, as pairs of a name and a kind."""
    text = (SOURCE / "docs/keyframes.md").read_text()
    rows = {name: re.findall(r"`([\w.]+)`(?: \((.*?)\))?", columns)
            for name, columns in re.findall(r"^\| ([\w *]+) \| (`.*) \|$", text, re.MULTILINE)}

    def expand(columns, prefix=""):
        for name, kind in columns:
            yield from (expand(rows[kind], f"{prefix}{name}.") if "*" in kind
                        else [(prefix + name, kind)])
    return {"texts": [("", "text")], "signed numbers": [("", "signed")],
            **{name: list(expand(columns)) for name, columns in rows.items()}}


def read_table(data, name):
    rows = [{} for _ in range(data.varint())]
    stored = data.varint() if rows else 0
    assert stored <= len(tables()[name]), name
    for column, kind in tables()[name][:stored]:
        cells, value = Input(data.read(data.varint())), 0
        for row in rows:
            if kind in tables():
                value = read_table(cells, kind)
            elif kind == "text":
                value = cells.read(max(cells.varint() - 1, 0))
            else:
                value = (value + cells.zigzag() if kind == "step"
                         else cells.zigzag() if kind == "signed" else cells.varint())
            row[column] = value
        assert not cells.more(), (name, column)
    return rows


def zigzag(number):
    number = (number + (1 << 63)) % (1 << 64) - (1 << 63)
    return forge.varint(2 * number if number >= 0 else -2 * number - 1)


def table_bytes(rows, name):
    parts = [forge.varint(len(rows)), forge.varint(len(rows[0])) if rows else b""]
    for column, kind in tables()[name][:len(rows[0])] if rows else ():
        values = [row[column] for row in rows]
        cells = b"".join(table_bytes(value, kind) if kind in tables()
                         else forge.varint(len(value) + 1) + value if kind == "text"
                         else zigzag(value - before) if kind == "step"
                         else zigzag(value) if kind == "signed" else forge.varint(value % (1 << 64))
                         for before, value in zip([0, *values], values))
        parts += forge.varint(len(cells)), cells
    return b"".join(parts)


def keyframe_of(trace):
    """Its two rows."""
    data = Input(b"".join(part for kind, _, part in entries_of(trace) if kind == KEYFRAME))
    rows = [only(read_table(data, name)) for name in WHOLE]
    assert not data.more()
    return rows


def with_keyframe(entries, rows, version):
    """A trace of these entries, with another keyframe in place of theirs."""
    data = b"".join(table_bytes([row], name) for row, name in zip(rows, WHOLE))
    content = b"".join(forge.entry(KEYFRAME, data=data) + forge.entry(RESUME, 1, len(data))
                       if kind == RESUME else forge.entry(kind, *numbers, data=part)
                       for kind, numbers, part in entries if kind != KEYFRAME)
    header = forge.HEADER[:16] + version.to_bytes(4, "little")
    return header + forge.compressed(forge.varint(0) + content)


def cells_in(row, path=()):
    for column, value in row.items():
        yield (*path, column), row
        for inner in value if isinstance(value, list) else ():
            yield from cells_in(inner, (*path, column))


def spoil(rows, choices):
    """Changes one cell, and returns its path. Each column is as likely as any other."""
    by_path = {}
    for path, row in (*cells_in(rows[0]), *cells_in(rows[1])):
        by_path.setdefault(path, []).append(row)
    path = choices.choice(sorted(by_path))
    row = choices.choice(by_path[path])
    old = row[path[-1]]
    row[path[-1]] = choices.choice(
        [0, 1, 2, old + 1, old - 1, old + 100, (1 << 32) - 1, 1 << 63, -1] if isinstance(old, int)
        else [old[:0], old[1:], old[:-1], old + old, old[::-1]])
    return path
