"""Puts keyframes into a finished trace, at moments that a seed chooses."""
import collections
import random
import subprocess

import forge
from support import BUILD, run
from trace_reader import Input, frames

RECORDS_PER_SLICE = 40
ALL_HISTORY = 1 << 20


def entries_of(trace):
    for frame in frames(trace.read_bytes()[len(forge.HEADER):]):
        frame.varint()
        while frame.more():
            kind, numbers, data = frame.note()
            yield kind, numbers[:12], data


def records_of(data, stamp):
    """Each record's stamp, its kind or its note's type, and its bytes."""
    lane = Input(data)
    while lane.more():
        start, tag = lane.tell(), lane.read(1)[0]
        kind = tag & 7
        stamp += lane.varint() if tag & 8 else 0
        for _ in range((kind <= 4) + (2 + bool(tag & 0x20) if kind in (1, 4) else 0)):
            lane.varint()
        what = ("note", lane.note()[0]) if kind == 7 else ("record", kind)
        yield stamp, what, data[start:lane.tell()]


def in_order_of_time(trace):
    """The entries that come first; short slices and images' ends in order; and stamps by kind."""
    first, timed, moments = [], [], collections.defaultdict(list)
    stamps, latest = {}, collections.Counter()
    for kind, numbers, data in entries_of(trace):
        if kind == forge.SLICE:
            image, lane, sequence, offset, base, lane_kind = numbers[:6]
            records = list(records_of(data, stamps[image, lane] if offset else base))
            stamps[image, lane] = records[-1][0]
            latest[image] = max(latest[image], records[-1][0])
            for stamp, what, _ in records:
                moments[what].append(stamp)
            for start in range(0, len(records), RECORDS_PER_SLICE):
                part = b"".join(record[2] for record in records[start:start + RECORDS_PER_SLICE])
                timed.append((records[start][0], forge.entry(
                    kind, image, lane, sequence, offset, base, lane_kind, data=part)))
                offset += len(part)
        elif kind == forge.IMAGE_END:
            timed.append((latest[numbers[0]], forge.entry(kind, *numbers)))
        elif kind not in (forge.WATERMARK, forge.END):
            first.append(forge.entry(kind, *numbers, data=data))
    return first, sorted(timed, key=lambda item: item[0]), moments


def at_random(seed, count):
    """Chooses moments, which are as likely to be at a rare kind of record as at a common one."""
    def choose(moments):
        choices = random.Random(seed)
        return sorted({choices.choice(moments[kind]) + choices.randrange(2)
                       for kind in choices.choices(sorted(moments), k=count)})
    return choose


def reframe(trace, choose):
    """The same run, as a list of frames, and how many of them come before each chosen moment."""
    first, timed, moments = in_order_of_time(trace)
    marks = choose(moments)
    contents, ends, rest = list(forge.parts(first)), [], collections.deque(timed)
    for mark in [*marks, None]:
        due = []
        while rest and (mark is None or rest[0][0] < mark):
            due.append(rest.popleft()[1])
        contents += forge.parts([*due, forge.entry(forge.WATERMARK, mark) if mark
                                 else forge.entry(forge.END)])
        ends.append(len(contents))
    return [forge.compressed(forge.varint(number) + content)
            for number, content in enumerate(contents)], ends[:-1]


def shortened(trace, choose, history=ALL_HISTORY):
    """Rewrites the trace in new frames, and yields its capped copy after each further keyframe."""
    parts, ends = reframe(trace, choose)
    trace.write_bytes(forge.HEADER + b"".join(parts))
    capped, head = trace.with_suffix(".capped"), trace.with_suffix(".head")
    data = trace.read_bytes()
    capped.write_bytes(data)
    rest_bytes = len(data)
    for end in ends:
        left = sum(map(len, parts[end:]))
        if left >= rest_bytes:  # The last keyframe came later than it was asked to.
            continue
        with head.open("wb") as out:
            done = run(BUILD / "tests/write-keyframe", capped, len(data) - left, history,
                       stdout=out, stderr=subprocess.PIPE)
        rest = data[int(done.stderr):]
        if not rest:
            return
        data, rest_bytes = head.read_bytes() + rest, len(rest)
        capped.write_bytes(data)
        yield capped
