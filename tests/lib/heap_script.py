"""Writes seeded random scripts for tests/programs/scripted.cpp, and plays them on the model."""
import collections
import dataclasses
import random

import heap_model

SLOTS = 40
THREADS = 5
TOO_MUCH = 1 << 62

C_FORMS = ["malloc", "calloc", "realloc", "reallocarray", "memalign", "aligned_alloc",
           "posix_memalign", "valloc", "pvalloc", "strdup"]
NEW_FORMS = [f"new{array}{aligned}{nothrow}" for array in ("", "_array")
             for aligned in ("", "_aligned") for nothrow in ("", "_nothrow")]
SIZE_STEPS = {"calloc": 4, "reallocarray": 4, "aligned_alloc": 64}
OWNERS = ["cache", "parser", "queue", None]

# The innermost action, the functions that led to it, and whether the first thread called it.
Site = collections.namedtuple("Site", "action path on_main")


@dataclasses.dataclass
class Runtime:
    """What libc and the allocator do by themselves, which the model must include."""
    startup_blocks: list  # (size, site) of what libraries allocate before main
    thread_bytes: int  # of the block that libc allocates for a thread
    realloc_to_zero_frees: bool
    passing_blocks: list = ()  # like startup_blocks, but freed again


@dataclasses.dataclass
class Process:
    image: heap_model.Image
    owners: dict  # a stack of owners for each running thread
    forms: dict  # the function that made each slot's block
    first_thread: int = 0
    thread: int = 0
    generation: int = 0


class Script:
    """`text` is the script, and `images` the model of each process, in order of start."""

    def __init__(self, seed, length, runtime, checkpoints=False):
        self.random = random.Random(seed)
        self.runtime = runtime
        self.lines, self.images = [], []
        self.moves = {self.allocate: 300, self.release: 220, self.resize: 120, self.fail: 20,
                      self.retag: 50, self.change_phase: 90, self.change_owner: 90,
                      self.switch: 100, self.change_threads: 15, self.fork: 3,
                      self.checkpoint: 2 * checkpoints}
        image = heap_model.Image()
        for index, (size, site) in enumerate(runtime.startup_blocks):
            image.allocate(("startup", index), size, site, None)
        for size, site in runtime.passing_blocks:
            image.allocate("passing", size, site, None)
            image.free("passing")
        self.play(Process(image, {0: []}, {}), length)
        self.text = "".join(self.lines)

    def play(self, process, length):
        self.images.append(process.image)
        for move in self.random.choices(list(self.moves), self.moves.values(), k=length):
            move(process)
        self.step(process, self.random.choice(["exit", "quit"]))

    def step(self, process, action, slot=0, number=0, name=None):
        """Adds a line. Returns the site and the owner of a block that it allocates."""
        path = "".join(self.random.choices("ab", k=self.random.randrange(3)))
        self.lines.append(f"{process.thread} {action} {slot} {number} {name or '-'} {path}.\n")
        owners = process.owners[process.thread]
        return Site(action, path, process.thread == 0), owners[-1] if owners else None

    def size_for(self, form):
        # Equal sizes make equal peaks, and the largest are mapped on their own.
        limit = self.random.choices([1, 100, 5000, 400_000], [5, 50, 35, 3])[0]
        size = 4096 if self.random.random() < 0.1 else self.random.randrange(limit)
        return size - size % SIZE_STEPS.get(form, 1) + (form == "strdup")

    def slot_among(self, process, forms):
        """A random slot whose block one of these functions made. None selects empty slots."""
        slots = [slot for slot in range(SLOTS) if process.forms.get(slot) in forms]
        return self.random.choice(slots) if slots else None

    def allocate(self, process):
        slot, form = self.slot_among(process, [None]), self.random.choice(C_FORMS + NEW_FORMS)
        if slot is not None:
            size = self.size_for(form)
            process.forms[slot] = form
            process.image.allocate(slot, size, *self.step(process, form, slot, size, "block"))

    def release(self, process):
        slot = self.random.randrange(SLOTS)
        form = process.forms.pop(slot, None)
        action = "free"
        if form in NEW_FORMS:
            action = (form.replace("new", "delete").removesuffix("_nothrow")
                      + self.random.choice(["", "_sized", "_nothrow"]))
        self.step(process, action, slot)
        if form:
            process.image.free(slot)

    def resize(self, process):
        slot = self.slot_among(process, C_FORMS)
        if slot is None:
            return
        form = self.random.choice(["realloc", "reallocarray"])
        size = self.size_for(form)
        if size == 0 and self.runtime.realloc_to_zero_frees:
            self.step(process, form, slot, 0, "freed")
            process.image.free(slot)
            del process.forms[slot]
        else:
            process.image.resize(slot, size, *self.step(process, form, slot, size, "block"))

    def fail(self, process):
        slot = self.slot_among(process, C_FORMS + [None])
        form = self.random.choice([form for form in C_FORMS if form != "strdup"]
                                  + ["realloc", "overflow"] * 3)
        if slot is not None:
            self.step(process, form, slot, TOO_MUCH, "failure")

    def retag(self, process):
        slot, owner = self.random.randrange(SLOTS), self.random.choice(OWNERS)
        self.step(process, "retag", slot, name=owner)
        if slot in process.forms:
            process.image.retag(slot, owner)

    def change_phase(self, process):
        if self.random.randrange(5) < len(process.image.open):
            self.step(process, "end")
            process.image.end()
        else:
            name = self.random.choice(["load", "work", "save"])
            self.step(process, "begin", name=name)
            process.image.begin(name)

    def change_owner(self, process):
        owners = process.owners[process.thread]
        if self.random.randrange(3) < len(owners):
            self.step(process, "pop")
            owners.pop()
        else:
            owners.append(self.random.choice(OWNERS))
            self.step(process, "push", name=owners[-1])

    def switch(self, process):
        process.thread = self.random.choice(list(process.owners))

    def change_threads(self, process):
        thread = self.random.randrange(1, THREADS)
        key = ("thread", process.generation, thread)
        if thread not in process.owners:
            process.image.allocate(key, self.runtime.thread_bytes,
                                   *self.step(process, "spawn", thread))
            process.owners[thread] = []
        elif thread not in (process.thread, process.first_thread):
            self.step(process, "join", thread)
            process.image.free(key)
            del process.owners[thread]

    def checkpoint(self, process):
        self.step(process, "checkpoint", name="look")

    def fork(self, process):
        if process.generation == 2:
            return
        thread, start = process.thread, len(self.lines)
        self.lines.append(None)
        child = Process(process.image.fork(), {thread: list(process.owners[thread])},
                        dict(process.forms), thread, thread, process.generation + 1)
        self.play(child, self.random.randrange(300))
        self.lines[start] = f"{thread} fork 0 {len(self.lines) - start - 1} - .\n"
