"""Writes a random C program whose blocks have known types.

Each site is a function in one of the styles of `Generator`. The driver calls it a few times, and
gives each of its blocks an owner. The driver has no debug info and keeps only `void *`, so it adds
no evidence. It drops some blocks, which then leak.
"""
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from block_types import Truth
from support import SOURCE, run

PHASE = "sites"

HEADER = """
#include <stdlib.h>
#include <string.h>
struct header { struct header *next; int tag, marks; };
struct prefix { size_t size; const char *note; };
void keep(int owner, void *block);
void touch(long value);
void *xmalloc(size_t size), *xcalloc(size_t count, size_t size), *zeroed(size_t size);
void *counted(size_t size), *opaque(size_t size), *prefixed(size_t size);
void *never_empty(size_t size), *checked(size_t size), release(void *block);
struct header *new_object(size_t size, int tag);
extern void *(*allocator)(size_t size);
extern struct prefix *last_prefix;
void give_up(int code);
"""

WRAPPERS = """
void *(*allocator)(size_t size) = xmalloc;
struct prefix *last_prefix;
static size_t total;
void *xmalloc(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
void *xcalloc(size_t count, size_t size) { return calloc(count, size); }
void *zeroed(size_t size) { return memset(xmalloc(size), 0, size); }
__attribute__((cold, noinline)) static void complain(void) { touch(-1); }
void *counted(size_t size) {
    char *bytes = malloc(size);
    if (!bytes) { complain(); bytes = malloc(size); }
    total += size;
    touch(total);
    return bytes;
}
void *prefixed(size_t size) {
    struct prefix *prefix = malloc(sizeof *prefix + size);
    prefix->size = size;
    last_prefix = prefix;
    return prefix + 1;
}
void *never_empty(size_t size) { return xmalloc(size ? size : 8); }
__attribute__((noinline)) void *same(void *block) { touch(0); return block; }
void *checked(size_t size) {
    void *block = malloc(size);
    touch(size);
    block = same(block);
    touch(1);
    return block;
}
void release(void *block) { touch(2); free(block); }
struct header *new_object(size_t size, int tag) {
    struct header *header = xmalloc(size);
    header->tag = tag;
    return header;
}
"""

DRIVER = """
#include <stdio.h>
#include "heapsake.h"
static void *volatile kept[4096];
static int kept_count;
void touch(long value) { static volatile long sum; sum += value; }
void give_up(int code) { exit(code); }
void *opaque(size_t size) { void *p = malloc(size); touch(p != NULL); return p; }
void keep(int owner, void *block) {
    char name[16];
    snprintf(name, sizeof name, "%d", owner);
    heapsake_retag(block, name);
    if (owner % 5)
        kept[kept_count++] = block;
}
"""


@dataclass
class Struct:
    name: str
    body: str
    starts: tuple[str, ...]  # the types at its offset 0, after its own
    links: dict[str, "Struct"] = field(default_factory=dict)  # its typed pointers
    tail: str | None = None  # the element of its flexible array
    has_header: bool = False

    def truth(self, form: str = "{}") -> Truth:
        return Truth(form.format(self.name), (self.name, *self.starts))


class Generator:
    STYLE_PREFIX = "style_"

    def __init__(self, seed: int, sites: int) -> None:
        self.random = random.Random(seed)
        self.structs: list[Struct] = []
        self.truths: dict[str, Truth] = {}
        self.styles: dict[str, str] = {}  # by owner
        self.declarations: list[str] = []
        self.wrappers: list[str] = []
        self.functions: list[str] = []
        self.calls: list[str] = []
        for number in range(16):
            self.add_struct(number)
        styles: list[Callable[[], None]] = [
            getattr(self, name) for name in dir(self) if name.startswith(self.STYLE_PREFIX)]
        for number in range(sites):
            self.site, style = f"site{number}", styles[number % len(styles)]
            self.style = style.__name__
            style()

    def add_struct(self, number: int) -> None:
        whole = [each for each in self.structs if not each.tail]
        name = self.random.choice([f"struct s{number}"] * 3 + [f"t{number}"])
        made = Struct(name, "", ())
        kind = ["plain", "header", "twin", "tail", "nested", "plain", "common", "twin"][number % 8]
        if kind == "twin":
            twin = self.random.choice(whole)
            made = Struct(name, twin.body, twin.starts, twin.links, None, twin.has_header)
        else:
            inner = self.random.choice(whole) if kind == "nested" else None
            made.has_header = kind in ("header", "common")
            made.body, made.starts = (
                (f"{inner.name} inner;", (inner.name, *inner.starts)) if inner else
                ("struct header header;", ("struct header",)) if kind == "header" else
                ("struct header *next; int tag, marks;", ("struct header",))
                if kind == "common" else
                ("long first;", ("long",)))
            made.body += " long id; char *text;"
            for index in range(self.random.randrange(4)):
                made.body += " " + self.member(f"m{index}", whole)
            if whole:
                made.links["link"] = self.random.choice(whole)
                made.body += f" {made.links['link'].name} *link, *slots[4];"
            if kind == "tail":
                made.tail = self.random.choice(["char", "long", "void *"])
                made.body += f" {made.tail} tail[];"
        self.structs.append(made)
        self.declarations.append(f"{name} {{ {made.body} }};" if name.startswith("struct") else
                                 f"typedef struct {{ {made.body} }} {name};")

    def member(self, name: str, others: list[Struct]) -> str:
        choices = [f"int {name};", f"double {name};", f"char {name}[12];", f"void *{name};"]
        if others:
            a, b = self.random.choices(others, k=2)
            choices.append(f"union {{ {a.name} *a; {b.name} *b; long n; }} {name};")
        return self.random.choice(choices)

    def pick(self, wanted: Callable[[Struct], object] = lambda _: True) -> Struct:
        return self.random.choice([each for each in self.structs if wanted(each) and not each.tail])

    def owner(self, truth: Truth) -> int:
        number = len(self.truths) + 1
        self.truths[str(number)], self.styles[str(number)] = truth, self.style
        return number

    def allocate(self, size: str) -> str:
        return self.random.choice(["malloc({})"] * 4 + [
            "calloc(1, {})", "xmalloc({})", "xcalloc(1, {})", "zeroed({})", "counted({})",
            "opaque({})", "allocator({})", "realloc(NULL, {})", "checked({})"]).format(size)

    def new(self, struct: Struct) -> str:
        return self.allocate(f"sizeof({struct.name})")

    def mark(self, pointer: str) -> str:
        """Makes the code unlike any other, since compilers merge functions that are alike."""
        return f"{pointer}->id = {self.random.randrange(1 << 30)};"

    def define(self, body: str, returns: str = "void", parameters: str = "int n",
               call: str = "{}(n);") -> None:
        head = f"{returns} {self.site}({parameters})"
        self.declarations.append(f"{head};")
        self.functions.append(f"{head} {{\n{body}\n}}")
        self.calls.append(call.replace("{}", self.site))

    def style_local(self) -> None:
        t = self.pick()
        self.define(f"{t.name} *p = {self.new(t)};\n{self.mark('p')}\n"
                    f"keep({self.owner(t.truth())}, p);")

    def style_returned(self) -> None:
        t = self.pick()
        self.define(f"touch({len(self.calls)});\nreturn {self.new(t)};", f"{t.name} *",
                    call=f"keep({self.owner(t.truth())}, {{}}(n));")

    def style_global(self) -> None:
        t = self.pick()
        definition, place = self.random.choice([
            ("{t} *{g};", "{g}"), ("{t} *{g}[8];", "{g}[n]"), ("{t} *{g}[8];", "{g}[n - 1]"),
            ("struct {g} {{ long count; {t} *last; }} {g};", "{g}.last")])
        definition, place = (text.format(t=t.name, g=f"{self.site}_global")
                             for text in (definition, place))
        self.declarations.append(f"extern {definition}")
        self.functions.append(definition.replace(f"{{ long count; {t.name} *last; }}", ""))
        self.define(f"{place} = {self.new(t)};",
                    call=f"{{}}(n); keep({self.owner(t.truth())}, {place}); {place} = NULL;")

    def style_member(self) -> None:
        t = self.pick(lambda each: each.links)
        child, place = t.links["link"], self.random.choice(["link", "slots[2]", "slots[n - 1]"])
        self.define(f"p->{place} = {self.new(child)};\n{self.mark('p')}",
                    parameters=f"{t.name} *p, int n",
                    call=f"{{ {t.name} p; {{}}(&p, n);"
                         f" keep({self.owner(child.truth())}, p.{place}); }}")

    def style_parent_and_child(self) -> None:
        t = self.pick(lambda each: each.links)
        child = t.links["link"]
        self.define(
            f"{t.name} *p = {self.new(t)};\nif (!p) return NULL;\n"
            f"if (!(p->link = {self.new(child)})) {{ free(p); return NULL; }}\n"
            f"p->text = {self.random.choice(['strdup(__func__)', 'strndup(__func__, n)'])};\n"
            f"{self.mark('p')}\nreturn p;", f"{t.name} *",
            call=f"{{ {t.name} *p = {{}}(n); keep({self.owner(t.truth())}, p);"
                 f" keep({self.owner(child.truth())}, p->link);"
                 f" keep({self.owner(Truth('array of char'))}, p->text); }}")

    def style_null_of_another_type(self) -> None:
        a, b = self.pick(), self.pick()
        self.define(f"{a.name} *a = {self.new(a)};\nif (!a) return NULL;\n{self.mark('a')}\n"
                    f"keep({self.owner(a.truth())}, a);\nreturn {self.new(b)};", f"{b.name} *",
                    call=f"keep({self.owner(b.truth())}, {{}}(n));")

    def style_out_parameter(self) -> None:
        t = self.pick()
        self.define(f"*out = {self.new(t)};\nreturn *out ? {len(self.calls)} : -1;", "int",
                    f"{t.name} **out",
                    f"{{ {t.name} *p; {{}}(&p); keep({self.owner(t.truth())}, p); }}")

    def style_passed_on(self) -> None:
        t = self.pick()
        head = f"void {self.site}_start(int n, {t.name} *p)"
        body = f"{head} {{ {self.mark('p')} touch(n); keep({self.owner(t.truth())}, p); }}"
        if kind := self.random.choice(["", "static", "static __attribute__((noinline))"]):
            self.functions.append(f"{kind} {body}")
        else:
            self.declarations.append(f"{head};")
            self.wrappers.append(body)
        self.define(f"{self.site}_start(n, {self.new(t)});")

    def style_one_line(self) -> None:
        types = [self.pick() for _ in range(3)]
        self.define(" ".join(f"{t.name} *p{i} = {self.new(t)};" for i, t in enumerate(types)) +
                    "".join(f"\n{self.mark(f'p{i}')} keep({self.owner(t.truth())}, p{i});"
                            for i, t in enumerate(types)))

    def style_scopes(self) -> None:
        self.define("\n".join(
            f"{{ {t.name} *p = {self.new(t)}; if (!p) {{ give_up(n); __builtin_unreachable(); }}\n"
            f"{self.mark('p')} keep({self.owner(t.truth())}, p); }}"
            for t in (self.pick(), self.pick(), self.pick())))

    def style_header(self) -> None:
        t = self.pick(lambda each: each.has_header)
        self.define(f"struct header *h = new_object(sizeof({t.name}), n);\n"
                    f"{t.name} *p = ({t.name} *)h;\n{self.mark('p')}\n"
                    f"keep({self.owner(t.truth())}, h);")

    def style_prefixed(self) -> None:
        t = self.pick()
        owner = self.owner(Truth("starts with struct prefix"))
        self.define(f"{t.name} *p = prefixed(sizeof *p);\n{self.mark('p')}",
                    call=f"{{}}(n); keep({owner}, last_prefix);")

    def style_tail(self) -> None:
        t = self.random.choice([each for each in self.structs if each.tail])
        self.define(f"{t.name} *p = {self.allocate('sizeof *p + n * sizeof p->tail[0]')};\n"
                    f"{self.mark('p')}\nkeep({self.owner(t.truth())}, p);")

    def style_bytes_after(self) -> None:
        t = self.pick()
        size = self.random.choice(["n * 5 + sizeof *p", "n * 8 + sizeof *p", "2 * sizeof *p + n"])
        self.define(f"{t.name} *p = {self.allocate(size)};\n{self.mark('p')}\n"
                    f"keep({self.owner(t.truth('starts with {}'))}, p);")

    def style_array(self) -> None:
        t = self.pick()
        call = self.random.choice([self.allocate("n * sizeof *p"), "calloc(n, sizeof *p)",
                                   "xcalloc(n, sizeof *p)", "reallocarray(NULL, n, sizeof *p)"])
        self.define(f"{t.name} *p = {call};\nfor (int i = 0; i < n; i++) {self.mark('(p + i)')}\n"
                    f"keep({self.owner(t.truth('array of {}'))}, p);")

    def style_array_never_empty(self) -> None:
        t = self.pick()
        self.define(f"{t.name} *p = never_empty(n * sizeof *p);\n{self.mark('p')}\n"
                    f"keep({self.owner(t.truth('array of {}'))}, p);")

    def style_released_on_failure(self) -> None:
        t = self.pick()
        self.define(f"void *raw = {self.new(t)};\nif (n > 9) {{ release(raw); return; }}\n"
                    f"{t.name} *p = raw;\n{self.mark('p')}\nkeep({self.owner(t.truth())}, p);")

    def style_table(self) -> None:
        t = self.pick()
        self.define(f"{t.name} **table = {self.allocate('n * sizeof *table')};\n"
                    f"for (int i = 0; i < n; i++) {{\ntable[i] = {self.new(t)};\n"
                    f"keep({self.owner(t.truth())}, table[i]);\n}}\n"
                    f"keep({self.owner(Truth(f'array of {t.name} *', (f'{t.name} *',)))}, table);")

    def style_numbers(self) -> None:
        scalar = self.random.choice(["int", "double", "char", "unsigned short"])
        self.define(f"{scalar} *p = {self.allocate('n * sizeof *p')};\np[1] = {len(self.calls)};\n"
                    f"keep({self.owner(Truth(f'array of {scalar}', (scalar,)))}, p);")

    def style_union(self) -> None:
        a, b = self.pick(), self.pick()
        self.define(f"union {{ {a.name} *a; {b.name} *b; }} volatile either;\n"
                    f"{b.name} *p = {self.new(b)};\n{self.mark('p')}\neither.b = p;\n"
                    f"keep({self.owner(b.truth())}, either.a);")

    def style_first_member(self) -> None:
        t = self.pick(lambda each: " inner;" in each.body)
        self.define(f"{t.name} *p = {self.new(t)};\n{t.starts[0]} *inner = &p->inner;\n"
                    f"{self.mark('inner')} {self.mark('p')}\nkeep({self.owner(t.truth())}, inner);")

    def style_aligned(self) -> None:
        t = self.pick()
        self.define(f"void *raw;\nif (posix_memalign(&raw, 64, sizeof({t.name}))) return;\n"
                    f"{t.name} *p = raw;\n{self.mark('p')}\nkeep({self.owner(t.truth())}, p);")

    def style_reused_pointer(self) -> None:
        a, b = self.pick(), self.pick()
        self.define("void *raw;\n" + "\n".join(
            f"raw = {self.new(t)};\n{t.name} *p{i} = raw;\n{self.mark(f'p{i}')}\n"
            f"keep({self.owner(t.truth())}, raw);" for i, t in enumerate((a, b))))

    def style_beside_untyped(self) -> None:
        """Nothing tells the first block's type, and the second's would fit it."""
        t = self.pick()
        self.define(f"if (n == 2) keep({self.owner(Truth('none'))}, {self.new(t)}); "
                    f"{t.name} *p = {self.new(t)};\n{self.mark('p')}\nreturn p;", f"{t.name} *",
                    call=f"keep({self.owner(t.truth())}, {{}}(n));")

    def build(self, folder: Path, *compiler: str) -> Path:
        """`compiler` is a command with its flags."""
        calls = "\n".join(self.calls)
        sources = {
            "wrappers": WRAPPERS + "\n".join(self.wrappers),
            "sites": "\n".join(self.functions),
            "driver": f'{DRIVER}int main(void) {{\nheapsake_phase_begin("{PHASE}");\n'
                      f"for (int n = 2; n < 5; n++) {{\n{calls}\n}}\nheapsake_phase_end();\n}}"}
        (folder / "types.h").write_text(HEADER + "\n".join(self.declarations) + "\n")
        for name, text in sources.items():
            (folder / f"{name}.c").write_text(f'#include "types.h"\n{text}\n')
        run(*compiler, "-O0", "-g0", "-I", SOURCE / "include", "-c", "driver.c", cwd=folder)
        run(*compiler, "sites.c", "wrappers.c", "driver.o", "-o", "program", cwd=folder)
        return folder / "program"
