"""Writes random C++ programs, and knows the type of every block that they allocate.

A program builds a few values of nested containers and classes, and then takes a checkpoint. Each
statement that allocates runs under an owner of its own, so a block's owner tells what it must be.
"""

import random
import re
from collections import namedtuple
from dataclasses import dataclass

from block_types import Truth

PHASE, CHECKPOINT = "build", "built"

# `fill(code, place)` writes the statements that fill a value of the type.
Type = namedtuple("Type", "name fill is_copyable", defaults=[True])

HEADERS = """any array atomic deque forward_list functional list map memory optional queue set stack
    string tuple unordered_map unordered_set variant vector""".split()

PRELUDE = """
struct Shape { virtual ~Shape() = default; };
struct Named { virtual ~Named() = default; long id = 0; };
void *volatile lost;
volatile int two = 2;
"""


@dataclass(frozen=True)
class CxxTruth(Truth):
    """`name` has each type that one statement allocates, with " | " between them.

    `parent` owns the block that points at them, if any, and `member` is where that pointer is.
    """
    parent: str | None = None
    member: str = ""

    def allows(self, given):
        types = [plain_name(name) for name in self.name.split(" | ")]
        if given.startswith("starts with "):
            start = given.removeprefix("starts with ")
            return plain_name(start) in types or plain_name(f"array of {start}") in types
        return plain_name(given) in types


class Place(namedtuple("Place", "value owner member")):
    """An expression, the owner of the block that it lies in, and its path within that block."""

    def within(self, value, step=""):
        dot = "." if self.member and step and step[0] != "[" else ""
        return Place(value, self.owner, self.member + dot + step)


class Code:
    def __init__(self):
        self.lines, self.truths, self.function = [], {}, None

    def variable(self):
        self.lines.append("")
        return f"v{len(self.lines)}"

    def reserve(self, place, *types):
        owner = f"o{len(self.truths)}"
        self.truths[owner] = CxxTruth(" | ".join(types), (), place.owner, place.member)
        return owner

    def run_as(self, owner, statement):
        self.lines.append(f'heapsake_owner_push("{owner}"); {statement}; heapsake_owner_pop();')

    def allocate(self, place, statement, *types):
        owner = self.reserve(place, *types)
        self.run_as(owner, statement)
        return owner

    def each(self, values, element, owner, member, part=""):
        name = self.variable()
        self.lines.append(f"for ([[maybe_unused]] auto &{name} : {values}) {{")
        element.fill(self, Place(name + part, owner, member))
        self.lines.append("}")


def scalar(name):
    return Type(name, lambda code, place: None)


def simple(name, statement, *types):
    return Type(name, lambda code, place: code.allocate(place, place.value + statement, *types))


STRING = simple("std::string", ".assign(20 * two, 'x')", "array of char")
LEAVES = [
    scalar("long"), scalar("double"), STRING, STRING,
    simple("std::wstring", ".append(20 * two, L'x')", "array of wchar_t"),
    simple("std::vector<bool>", ".resize(100 * two)", "std::vector bits of bool"),
    simple("std::vector<int>", ".push_back(1)", "array of int"),
    simple("std::vector<float>", ".push_back(1)", "array of float"),
    simple("std::vector<Shape*>", ".push_back(nullptr)", "array of Shape*"),
    simple("std::vector<Named*>", ".push_back(nullptr)", "array of Named*"),
    simple("std::priority_queue<long>", ".push(1)", "array of long"),
    simple("std::unique_ptr<char[]>", " = std::make_unique<char[]>(9 * two)",
           "array of char")._replace(is_copyable=False),
    *(simple(f"std::{kind}<long>", ".insert({1, 2, 3})", "std::set node of long")
      for kind in ("set", "multiset")),
    *(simple(f"std::{kind}<long>", ".insert({1, 2, 3})", "std::unordered_set node of long",
             "std::unordered_set buckets of long")
      for kind in ("unordered_set", "unordered_multiset")),
]


def sequence(kind, member, *parts):
    def make(element):
        name = f"std::{kind}<{element.name}>"

        def fill(code, place):
            owner = code.allocate(place, f"{place.value} = {name}(two)",
                                  *(f"{part} of {element.name}" for part in parts))
            code.each(place.value, element, owner, member)
        return Type(name, fill, element.is_copyable)
    return make


def adaptor(kind, last):
    def make(element):
        name = f"std::{kind}<{element.name}>"

        def fill(code, place):
            owner = code.allocate(
                place, f"{name}().swap({place.value}); {place.value}.emplace()",
                f"std::deque map of {element.name}", f"std::deque buffer of {element.name}")
            element.fill(code, Place(f"{place.value}.{last}()", owner, "[·]"))
        return Type(name, fill, element.is_copyable)
    return make


def mapping(kind, key, *parts):
    def make(element):
        def fill(code, place):
            owner = code.allocate(
                place, f"for (int i = 0; i < two; i++) {place.value}.emplace("
                "std::piecewise_construct, std::make_tuple("
                f"{'i' if key == 'int' else 'std::string(i, 65)'}), std::make_tuple())",
                *(f"{part} of std::pair<{key}, {element.name}>" for part in parts))
            code.each(place.value, element, owner, "second", ".second")
        return Type(f"std::{kind}<{key}, {element.name}>", fill, element.is_copyable)
    return make


def pointer(name, statement, *types, is_copyable=True, value="(*{p})"):
    """In the texts, {T} is the element's type and {p} the pointer."""
    def make(element):
        def fill(code, place):
            words = {"T": element.name, "p": place.value}
            owner = code.allocate(place, statement.format(**words),
                                  *(text.format(**words) for text in types))
            element.fill(code, Place(value.format(**words), owner, ""))
        return Type(name.format(T=element.name), fill, is_copyable)
    return make


def array(name, statement, is_copyable):
    def make(element):
        def fill(code, place):
            owner = code.allocate(place, statement.format(T=element.name, p=place.value),
                                  f"array of {element.name}")
            index = code.variable()
            code.lines.append(f"for (int {index} = 0; {index} < two; {index}++) {{")
            element.fill(code, Place(f"{place.value}[{index}]", owner, "[·]"))
            code.lines.append("}")
        return Type(name.format(T=element.name), fill, is_copyable)
    return make


def wrapper(name, value, step="", first=""):
    def make(element):
        def fill(code, place):
            code.lines.append(first.format(place.value))
            element.fill(code, place.within(value.format(place.value), step))
        return Type(name.format(element.name), fill, element.is_copyable)
    return make


def erased(name, statement, member, *types):
    """Moves a value into a std::function or a std::any, with enough else to need a block."""
    def make(element):
        def fill(code, place):
            words = {"T": element.name, "f": code.function, "v": code.variable()}
            owner = code.reserve(place, *(text.format(**words) for text in types))
            code.lines.append(f"{{ {element.name} {words['v']}{{}};")
            element.fill(code, Place(words["v"], owner, member))
            code.run_as(owner, f"{place.value} = {statement.format(**words)}")
            code.lines.append("}")
        return Type(name, fill) if element.is_copyable else element
    return make


HASH_PARTS = "std::unordered_map node", "std::unordered_map buckets"
BALLAST = "std::array<long, 4>"
HOLDERS = [
    sequence("vector", "[·]", "array"),
    sequence("deque", "[·]", "std::deque map", "std::deque buffer"),
    sequence("list", "", "std::list node"),
    sequence("forward_list", "", "std::forward_list node"),
    adaptor("queue", "back"),
    adaptor("stack", "top"),
    mapping("map", "std::string", "std::map node"),
    mapping("multimap", "int", "std::map node"),
    mapping("unordered_map", "std::string", *HASH_PARTS),
    mapping("unordered_multimap", "int", *HASH_PARTS),
    pointer("std::unique_ptr<{T}>", "{p} = std::make_unique<{T}>()", "{T}", is_copyable=False),
    pointer("std::unique_ptr<{T}>", "{p}.reset(new {T}())", "{T}", is_copyable=False),
    pointer("std::shared_ptr<{T}>", "{p} = std::make_shared<{T}>()",
            "std::shared_ptr control block of {T}"),
    pointer("std::shared_ptr<{T}>", "{p}.reset(new {T}())", "{T}",
            "std::shared_ptr control block of {T}*"),
    pointer("{T}*", "{p} = new {T}()", "{T}"),
    pointer("std::atomic<{T}*>", "{p} = new {T}()", "{T}", is_copyable=False,
            value="(*{p}.load())"),
    array("std::unique_ptr<{T}[]>", "{p} = std::make_unique<{T}[]>(two)", is_copyable=False),
    array("{T}*", "{p} = new {T}[two]()", is_copyable=True),
    wrapper("std::optional<{}>", "(*{})", first="{}.emplace();"),
    wrapper("std::variant<int, {}>", "std::get<1>({})", first="{}.emplace<1>();"),
    wrapper("std::array<{}, 1>", "{}[0]", "[·]"),
    wrapper("std::tuple<int, {}, long>", "std::get<1>({})", "get<1>"),
    wrapper("std::pair<long, {}>", "{}.second", "second"),
    erased("std::function<void()>",
           f"[kept = std::move({{v}}), more = {BALLAST}()] {{{{ (void)kept, (void)more; }}}}",
           "kept", "closure in {f}", "std::function wrapper of closure in {f}"),
    erased("std::any", f"std::make_pair(std::move({{v}}), {BALLAST}())", "first",
           f"std::pair<{{T}}, {BALLAST}>"),
]


class Program:
    """`source` is its text, and `truths` has a Truth for each owner."""

    def __init__(self, seed, values=12):
        self.random, self.classes, self.unused = random.Random(seed), [], {}
        code = Code()
        for number in range(values):
            self.add_value(code, number)
        self.truths = code.truths
        self.source = "\n".join([
            *(f"#include <{header}>" for header in ["heapsake.h", *HEADERS]), PRELUDE,
            *self.classes, *filter(None, code.lines), "int main() {",
            f'heapsake_phase_begin("{PHASE}");', *(f"build{n}();" for n in range(values)),
            f'heapsake_phase_end(); heapsake_checkpoint("{CHECKPOINT}"); }}', ""])

    def deal(self, choices):
        """Each of the choices comes up once before any comes up again."""
        deck = self.unused.setdefault(id(choices), [])
        if not deck:
            deck += self.random.sample(choices, len(choices))
        return deck.pop()

    def new_type(self, depth):
        if not depth:
            return self.deal(LEAVES)
        if self.random.random() < 0.3:
            return self.new_class(depth)
        return self.deal(HOLDERS)(self.new_type(depth - 1))

    def new_class(self, depth):
        fields = [self.new_type(depth - 1), self.new_type(0)]
        self.random.shuffle(fields)
        name = f"Class{len(self.classes)}"
        bases = self.random.choice(["", "", ": Shape", ": Named, Shape", ": virtual Named"])
        text = (f"struct {name}Base {{ {fields[0].name} inherited{{}}; }};\n"
                f"struct {name} {bases + ',' if bases else ':'} {name}Base "
                f"{{ {fields[1].name} own{{}}; }};")
        self.classes.append(f"namespace {{ {text} }}")

        def fill(code, place):
            for field, member in zip(fields, ["inherited", "own"]):
                field.fill(code, place.within(f"{place.value}.{member}", member))
        made = Type(name, fill, all(field.is_copyable for field in fields))
        if "Shape" not in bases:
            return made
        return pointer("std::unique_ptr<Shape>", "{p}.reset(new {T}())", "{T}", is_copyable=False,
                       value="static_cast<{T} &>(*{p})")(made)

    def add_value(self, code, number):
        """It is a global, or is lost."""
        kind = self.new_type(3)
        code.function = f"build{number}"
        is_lost = self.random.random() < 0.3
        if not is_lost:
            code.lines.append(f"static {kind.name} global{number};")
        code.lines.append(f"void {code.function}() {{")
        if is_lost:
            code.lines.append(f"{kind.name} *value;")
            owner = code.allocate(Place("", None, ""), f"value = new {kind.name}()", kind.name)
            kind.fill(code, Place("(*value)", owner, ""))
            code.lines.append("lost = value; lost = nullptr;")
        else:
            kind.fill(code, Place(f"global{number}", None, ""))
        code.lines.append("}")


DEFAULT_ARGUMENT = re.compile(r",std::(allocator|char_traits|less|hash|equal_to|default_delete)<")


def plain_name(name):
    """One spelling of a type for all compilers and libraries, without default arguments."""
    name = re.sub(r"__cxx11::|__1::|\(anonymous namespace\)::|\{anonymous\}::|\bconst\b", "", name)
    name = re.sub(r"(?<=long) int\b|(?<=\d)[uUlL]+\b| ", "", name)
    while found := DEFAULT_ARGUMENT.search(name):
        name = name[:found.start()] + name[end_of_arguments(name, found.end()):]
    while found := re.search(r"std::(queue|stack|priority_queue)<", name):
        end = end_of_arguments(name, found.end())
        element = name[found.end():end - 1]
        for at in re.finditer(r",std::(deque|vector)<", element):
            if element[at.end():-1] == element[:at.start()]:
                element = element[:at.start()]
                break
        name = f"{name[:found.start()]}{found[1]}<{element}>{name[end:]}"
    return (name.replace("basic_string<char>", "string")
            .replace("basic_string<wchar_t>", "wstring"))


def end_of_arguments(name, start):
    depth = 1
    while depth:
        depth += (name[start] == "<") - (name[start] == ">")
        start += 1
    return start
