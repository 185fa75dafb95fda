"""Random C programs in which the nearest evidence often names another block's type.

The types that can be confused have one size, and come from one allocator, so that an optimizer
can merge their calls. Many of the blocks cannot be typed.
"""
from block_types import Truth
from random_c import Generator, Struct

UNTYPED = Truth("none")


class MisleadingGenerator(Generator):
    STYLE_PREFIX = "trap_"

    def twins(self) -> tuple[Struct, Struct, str]:
        """Two types of one size, and a call that allocates either."""
        def others(a: Struct) -> list[Struct]:
            return [b for b in self.structs if b.body == a.body and b is not a]

        a = self.pick(others)
        return a, self.random.choice(others(a)), self.new(a)

    def use(self, struct: Struct, call: str) -> str:
        return (f"{{ {struct.name} *p = {call}; {self.mark('p')}\n"
                f"keep({self.owner(struct.truth())}, p); }}")

    def trap_two_branches(self) -> None:
        a, b, call = self.twins()
        self.define(f"if (n & 1) {self.use(a, call)}\nelse {self.use(b, call)}")

    def trap_untyped_branch(self) -> None:
        a, _, call = self.twins()
        self.define(f"if (n & 1) {self.use(a, call)}\nelse keep({self.owner(UNTYPED)}, {call});")

    def trap_two_globals(self) -> None:
        a, b, call = self.twins()
        self.functions.append(f"{a.name} *{self.site}_a; {b.name} *{self.site}_b;")
        self.define(f"if (n & 1) {self.site}_a = {call};\nelse {self.site}_b = {call};\ntouch(n);\n"
                    f"if (n & 1) keep({self.owner(a.truth())}, {self.site}_a);\n"
                    f"else keep({self.owner(b.truth())}, {self.site}_b);")

    def trap_cast_by_tag(self) -> None:
        a, _, call = self.twins()
        self.define(f"void *raw = {call};\nif (n & 1) {self.use(a, 'raw')}\n"
                    f"else keep({self.owner(UNTYPED)}, raw);")

    def trap_cast_in_a_switch(self) -> None:
        a, b, call = self.twins()
        cases = "".join(f"case {n}: {self.use(b, 'raw')} break;\n" for n in (2, 4))
        unused = "".join(f"case {n}: touch({n * n}); free(raw); break;\n" for n in range(5, 10))
        self.define(f"void *raw = {call};\nif (n & 1) {self.use(a, 'raw')}\n"
                    f"else switch (n) {{\n{cases}{unused}}}")

    def trap_maker_that_fills_one_kind(self) -> None:
        a, _, _ = self.twins()
        size = f"sizeof({a.name}) + {self.random.choice([0, 8])} * !(n & 1)"
        self.define(f"void *raw = {self.allocate(size)};\n"
                    f"if (n & 1) {{ {a.name} *p = raw; {self.mark('p')} }}\nreturn raw;", "void *",
                    call=f"keep(n & 1 ? {self.owner(a.truth())} : {self.owner(UNTYPED)}, {{}}(n));")

    def trap_header_cast_by_tag(self) -> None:
        t = self.pick(lambda each: each.has_header)
        other = self.owner(Truth("none", ("struct header",)))
        self.define(f"struct header *h = new_object(sizeof({t.name}), n);\n"
                    f"if (n & 1) {self.use(t, '(void *)h')}\nelse keep({other}, h);")

    def trap_passed_on_by_tag(self) -> None:
        a, _, call = self.twins()
        self.functions.append(
            f"__attribute__((noinline)) void {self.site}_fill({a.name} *p) {{ {self.mark('p')} }}")
        self.define(f"void *raw = {call};\nif (n & 1) {self.site}_fill(raw);\n"
                    f"keep(n & 1 ? {self.owner(a.truth())} : {self.owner(UNTYPED)}, raw);")

    def trap_returned_or_kept(self) -> None:
        a, _, call = self.twins()
        self.define(f"void *raw = {call};\n"
                    f"if (n & 1) {{ keep({self.owner(UNTYPED)}, raw); return NULL; }}\nreturn raw;",
                    f"{a.name} *",
                    call=f"{{ void *p = {{}}(n); if (p) keep({self.owner(a.truth())}, p); }}")

    def trap_functions_that_are_alike(self) -> None:
        a, b, call = self.twins()
        uses = []
        for number, t in enumerate((a, b)):
            self.functions.append(
                f"static __attribute__((noinline)) {t.name} *{self.site}_{number}(int n) {{\n"
                f"{t.name} *p = {call}; p->id = n + {len(self.calls)}; return p; }}")
            uses.append(self.use(t, f"{self.site}_{number}(n)"))
        self.define("\n".join(uses))

    def trap_resized_to_another_type(self) -> None:
        a, b = self.pick(), self.pick()
        self.define(f"{a.name} *old = {self.new(a)};\n{self.mark('old')} touch(old->id);\n" +
                    self.use(b, f"realloc(old, sizeof({b.name}))"))

    def trap_taking_turns(self) -> None:
        a, b, call = self.twins()
        self.define(f"void *last = NULL;\nfor (int i = 0; i < n; i++) {{\n"
                    f"if (last) {self.use(a, 'last')}\n{self.use(b, call)}\nlast = {call};\n}}\n"
                    f"keep({self.owner(UNTYPED)}, last);")

    def trap_member_of_a_union(self) -> None:
        a, b, call = self.twins()
        self.functions.append(f"union {{ {a.name} *a; {b.name} *b; }} {self.site}_global;")
        self.define(f"{self.site}_global.b = {call};\n"
                    f"keep({self.owner(b.truth())}, {self.site}_global.b);")

    def trap_index_into_a_neighbour(self) -> None:
        """The constant part of the index leads into the member or the variable before the array."""
        a, b, call = self.twins()
        back = self.random.choice([1, 2])
        before = f"{a.name} *{self.site}_a{self.random.choice(['', '[4]'])};"
        both = f"{before} {b.name} *{self.site}_b[8];"
        prefix = self.random.choice(["", f"{self.site}_all."])
        self.functions.append(f"struct {{ {both} }} {self.site}_all;" if prefix else
                              f"{both} {before.replace('_a', '_c')}")
        place = f"{prefix}{self.site}_b[n - {back}L]"
        self.define(f"{place} = {call};\ntouch(n);\nkeep({self.owner(b.truth())}, {place});\n"
                    f"{place} = NULL;")
