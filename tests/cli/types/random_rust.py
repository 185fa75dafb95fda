"""Writes random Rust programs that know the type of each of their blocks.

Every allocation is made under an owner that stands for the block's type, so the trace has the truth
beside heapsake's answer. Values are built first and then put in their containers, so that nothing
else is allocated under that owner.
"""
import random
import re

from block_types import Truth, score
from support import only, report, rust_program

PRELUDE = """\
#![allow(unused, non_snake_case)]
use std::any::Any;
use std::cell::RefCell;
use std::collections::*;
use std::os::raw::c_void;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

type Call = unsafe extern "C" fn(*const u8);
extern "C" {
    fn dlsym(handle: *mut c_void, name: *const u8) -> Call;
}
#[inline(never)]
fn call(function: &str, argument: &str) {
    unsafe { dlsym(std::ptr::null_mut(), function.as_ptr())(argument.as_ptr()) }
}
macro_rules! owned {
    ($owner:literal, $make:expr) => {{
        call("heapsake_owner_push\\0", concat!($owner, "\\0"));
        let made = $make;
        call("heapsake_owner_pop\\0", "\\0");
        made
    }};
}
struct Wrap<T>(T);
static mut COUNTER: u64 = 0;
#[inline(never)]
fn next() -> u64 {
    unsafe {
        COUNTER += 1;
        COUNTER
    }
}
/// Makes the optimizer build a value, and keep it in memory.
fn escape<T>(value: &T) {
    unsafe { std::arch::asm!("/* {0} */", in(reg) value) }
}
"""

NUMBERS = ["u8", "u32", "u64"]
TEXT = '&"some text, of which a part is used"[..1 + next() as usize % 30]'
STRINGS = ['format!("number {}", next())', f"String::from({TEXT})", "next().to_string()",
           f"String::from_utf8(({TEXT}).to_owned().into_bytes()).unwrap()",
           f"({TEXT}).to_uppercase()", f"({TEXT}).chars().rev().collect::<String>()"]

# What holds one value x of type T: its type, how it is made, and the type of its block.
POINTERS = [
    ("Box<{T}>", "Box::new(x)", "{T}"),
    ("Box<dyn Any>", "Box::new(x) as Box<dyn Any>", "{T}"),
    ("Rc<{T}>", "Rc::new(x)", "Rc of {T}"),
    ("Rc<RefCell<{T}>>", "Rc::new(RefCell::new(x))", "Rc of RefCell<{T}>"),
    ("Rc<dyn Any>", "Rc::new(x) as Rc<dyn Any>", "Rc of {T}"),
    ("Arc<Mutex<{T}>>", "Arc::new(Mutex::new(x))", "Arc of Mutex<{T}>"),
    ("Arc<{T}>", "Arc::new(x)", "Arc of {T}"),
    ("Pin<Box<{T}>>", "Box::pin(x)", "{T}"),
    ("Rc<{T}>", "Rc::new_cyclic(|_| x)", "Rc of {T}"),
    ("Box<[{T}]>", "Box::new([x]) as Box<[_]>", "array of {T}"),
    ("Vec<{T}>", "vec![x]", "array of {T}"),
    ("VecDeque<{T}>", "VecDeque::from([x])", "array of {T}"),
    ("Vec<{T}>", "Some(x).into_iter().collect::<Vec<_>>()", "array of {T}"),
    ("HashMap<u8, {T}>", "HashMap::from([(1u8, x)])", "HashMap table of (u8, {T})"),
    ("BTreeMap<u8, {T}>", "BTreeMap::from([(1u8, x)])", "BTreeMap node of (u8, {T})"),
]

# What holds many: its type, how x is added, how one is removed, and the type of its blocks.
COLLECTIONS = [
    ("Vec<{T}>", "push(x)", "pop()", "array of {T}"),
    ("VecDeque<{T}>", "push_back(x)", "pop_front()", "array of {T}"),
    ("LinkedList<{T}>", "push_back(x)", "pop_front()", "LinkedList node of {T}"),
    ("HashMap<u64, {T}>", "insert(i, x)", "remove(&0)", "HashMap table of (u64, {T})"),
    ("HashMap<u64, {T}>", "entry(i).or_insert(x)", "remove(&0)", "HashMap table of (u64, {T})"),
    ("BTreeMap<u64, {T}>", "insert(i, x)", "remove(&0)", "BTreeMap node of (u64, {T})"),
]

# The same, for elements that are ordered and hashed.
SETS = [
    ("HashSet<{T}>", "insert(x)", "len()", "HashSet table of {T}"),
    ("BTreeSet<{T}>", "insert(x)", "len()", "BTreeSet node of {T}"),
    ("BinaryHeap<{T}>", "push(x)", "pop()", "array of {T}"),
]

# What a Vec<T> can be turned into.
SLICES = [("Box<[{T}]>", "array of {T}"), ("Rc<[{T}]>", "Rc of [{T}]"),
          ("Arc<[{T}]>", "Arc of [{T}]")]
TEXTS = [("Box<str>", "array of u8"), ("Rc<str>", "Rc of str"), ("Arc<str>", "Arc of str")]

# What takes over the buffer of a Vec v: its type, how an element of v is made of x, how v is
# converted, and the type that the block has afterwards.
REUSES = [
    ("Vec<Wrap<{T}>>", "x", "v.into_iter().map(Wrap).collect()", "array of Wrap<{T}>"),
    ("Vec<{T}>", "Wrap(x)", "v.into_iter().map(|w| w.0).collect()", "array of {T}"),
    ("Vec<{T}>", "(x, next())", "v.into_iter().map(|pair| pair.0).collect()", "array of {T}"),
    ("Vec<{T}>", "Some(x)", "v.into_iter().map_while(|x| x).collect()", "array of {T}"),
    ("Vec<{T}>", "[x]", "v.into_flattened()", "array of {T}"),
    ("VecDeque<Wrap<{T}>>", "x", "v.into_iter().map(Wrap).collect()", "array of Wrap<{T}>"),
]


def as_in_source(name):
    """A type's name without its modules and default arguments, which differ between versions."""
    return re.sub(r", (Global|RandomState)\b", "", re.sub(r"\b[a-z]\w*::", "", name))


class RustTruth(Truth):
    def allows(self, given):
        return super().allows(as_in_source(given))


class Program:
    """`source` is the program, and `truth` the type of the blocks of each of its owners.

    It allocates in the phase "build", and then takes the checkpoint "built". Each method that makes
    up a value returns its type and an expression for it.
    """

    def __init__(self, seed, type_count):
        self.random = random.Random(seed)
        self.truth = {}
        self.items = []
        self.declared = []
        while len(self.declared) < type_count:
            self.declare()
        self.source = "\n".join([PRELUDE, *self.items, self.main()])

    def owned(self, block, expression):
        owner = f"t{len(self.truth)}"
        self.truth[owner] = RustTruth(block)
        return f'owned!("{owner}", {expression})'

    def number(self):
        name = self.random.choice(NUMBERS)
        return name, f"next() as {name}"

    def string(self):
        return "String", self.owned("array of u8", self.random.choice(STRINGS))

    def leaf(self):
        choice = self.random.random()
        if choice < 0.55 and self.declared:
            # The earliest are the smallest, which keeps the heap small.
            name = self.random.choice(self.declared[:6])
            return name, f"make_{name}()"
        if choice < 0.7:
            name, block = self.random.choice(TEXTS)
            return name, self.owned(block, f"<{name}>::from({TEXT})")
        return self.string() if choice < 0.9 else self.number()

    def pointer(self, inner, value):
        name, make, block = (text.format(T=inner) for text in self.random.choice(POINTERS))
        return name, f"{{ let x = {value}; {self.owned(block, make)} }}"

    def collection(self, row, inner, value):
        """An element that is removed leaves its pointers behind, to blocks that are used again."""
        name, add, remove, block = (text.format(T=inner) for text in row)
        count = self.random.choice([2, 3, 5, 14])
        return name, (f"{{ let mut c: {name} = {self.owned(block, 'Default::default()')}; "
                      f"for i in 0..{count}u64 {{ let x = {value}; "
                      f"{self.owned(block, f'{{ c.{add}; }}')}; }} "
                      f"escape(&c); c.{remove}; c }}")

    def slice(self, inner, value):
        name, block = (text.format(T=inner) for text in self.random.choice(SLICES))
        _, vector = self.collection(COLLECTIONS[0], inner, value)
        return name, f"{{ let v = {vector}; {self.owned(block, f'<{name}>::from(v)')} }}"

    def reused(self, inner, value):
        name, element, convert, block = (text.format(T=inner)
                                         for text in self.random.choice(REUSES))
        return name, (f"{{ let mut v = Vec::new(); for _ in 0..3 {{ let x = {value}; "
                      f"{self.owned(block, f'v.push({element})')}; }} escape(&v); "
                      f"let c: {name} = {self.owned(block, convert)}; c }}")

    def value(self, depth):
        choice = self.random.random()
        if not depth or choice < 0.1:
            return self.leaf()
        if choice < 0.2:
            return self.collection(self.random.choice(SETS), *self.string())
        inner, value = self.value(depth - 1)
        if choice < 0.3:
            return f"Option<{inner}>", f"Some({value})"
        if choice < 0.4:
            return self.slice(inner, value)
        if choice < 0.7:
            return self.pointer(inner, value)
        return self.collection(self.random.choice(COLLECTIONS), inner, value)

    def declare(self):
        """A struct or an enum, and its twin: the compiler merges what their containers call."""
        fields = [self.value(self.random.randint(0, 2)) for _ in range(self.random.randint(1, 3))]
        is_enum = self.random.random() < 0.3
        for name in f"A{len(self.declared)}", f"B{len(self.declared)}":
            if is_enum:
                body = ", ".join(f"V{i}({field})" for i, (field, _) in enumerate(fields))
                arms = "".join(f"{i} => {name}::V{i}({value}), "
                               for i, (_, value) in enumerate(fields))
                make = f"match next() % {len(fields)} {{ {arms}_ => {name}::Empty }}"
                self.items.append(f"enum {name} {{ Empty, {body} }}")
            else:
                body = ", ".join(f"f{i}: {field}" for i, (field, _) in enumerate(fields))
                values = ", ".join(f"f{i}: {value}" for i, (_, value) in enumerate(fields))
                make = f"{name} {{ {values} }}"
                self.items.append(f"struct {name} {{ {body} }}")
            self.items.append(f"#[inline(never)]\nfn make_{name}() -> {name} {{ {make} }}")
            self.declared.append(name)

    def main(self):
        """Puts twins in the same kind of container, and keeps or leaks each."""
        lines = ['call("heapsake_phase_begin\\0", "build\\0");']
        for index, name in enumerate(self.declared):
            if index % 2 == 0:
                row = self.random.choice(COLLECTIONS)
            made = name, f"make_{name}()"
            # Only its owner knows that a buffer was reused, so it must have one.
            reused, value = self.reused(*made)
            boxed = self.owned(f"Wrap<{reused}>", "Box::new(Wrap(x))")
            for suffix, value in (("c", self.collection(row, *made)[1]),
                                  ("p", self.pointer(*made)[1]),
                                  ("r", f"{{ let x = {value}; {boxed} }}")):
                variable = f"{name.lower()}{suffix}"
                if self.random.random() < 0.3:
                    lines.append(f"{{ let v = {value}; escape(&v); std::mem::forget(v); }}")
                else:
                    lines.append(f"let {variable} = {value}; escape(&{variable});")
            # A local cannot prove that it is still in use, so this one costs a block its type.
            if index % 4 == 0:
                variable = f"{name.lower()}l"
                lines.append(f"let {variable} = {self.reused(*made)[1]}; escape(&{variable});")
            # A variable that was dropped still points at its block, which the next one may get.
            lines.append(f"let gone = {self.pointer(*made)[1]}; escape(&gone); drop(gone);")
        lines += ['call("heapsake_checkpoint\\0", "built\\0");', "std::process::exit(0);"]
        return "fn main() {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"

    def build(self, folder, *flags):
        (folder / "random.rs").write_text(self.source)
        return rust_program(folder / "random.rs", *flags)

    def score(self, trace):
        # Some owners have no block, such as that of a variant which is never made.
        owners = only(report(trace)["processes"])["owners"]
        live = {owner: truth for owner, truth in self.truth.items()
                if owners.get(owner, {}).get("unfreed_bytes")}
        return score(trace, "build", live, "--checkpoint", "built")
