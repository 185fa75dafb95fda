/* Whose code a function is, and which frame names a site. */
#include "model/user_frame.h"
#include "unit.h"

#define RUST_LIBRARY "/rustc/5980/library/alloc/src/vec/mod.rs"

struct function {
    enum code_role role;
    const char *name, *file, *module;
};

#define NAMED(role, name) \
    { \
        ROLE_##role, name, NULL, "/home/me/app" \
    }
#define IN_FILE(role, name, file) \
    { \
        ROLE_##role, name, file, "/home/me/app" \
    }
#define IN_MODULE(role, name, module) \
    { \
        ROLE_##role, name, NULL, module \
    }

static const struct function examples[] = {
    NAMED(WRAPPER, "xmalloc"),
    NAMED(WRAPPER, "zmalloc"),
    NAMED(WRAPPER, "ztrymalloc_usable_internal"),
    NAMED(WRAPPER, "g_malloc0_n"),
    NAMED(WRAPPER, "PyMem_RawMalloc"),
    NAMED(WRAPPER, "_PyObject_GC_Malloc"),
    NAMED(WRAPPER, "luaM_realloc_"),
    NAMED(WRAPPER, "l_alloc"),
    NAMED(WRAPPER, "sqlite3DbMallocRawNN"),
    NAMED(WRAPPER, "CRYPTO_zalloc"),
    NAMED(WRAPPER, "malloc_or_die"),
    NAMED(WRAPPER, "folly::checkedMalloc(unsigned long)"),
    NAMED(WRAPPER, "Node::operator new(unsigned long)"),
    NAMED(WRAPPER, "CountingAllocator<int>::allocate(unsigned long)"),
    NAMED(WRAPPER, "<a::Counting as core::alloc::global::GlobalAlloc>::alloc"),
    NAMED(USER, "preallocate_pool"),
    NAMED(USER, "pool_prealloc"),
    NAMED(USER, "realloc_table"),
    NAMED(USER, "node_alloc"),
    NAMED(USER, "leak_with_malloc"),
    NAMED(USER, "llvm::CallInst::CreateMalloc(llvm::Type*)"),
    NAMED(USER, "MallocStats::print(std::ostream&)"),
    NAMED(USER, "void load<xmalloc_tag>(int)"),
    NAMED(USER, "std::vector<int, std::allocator<int> > make<int>()"),
    NAMED(USER, "core::Engine::run()"),
    NAMED(USER, "std::_Function_handler<void (), main::{lambda()#1}>::_M_invoke(int)"),
    NAMED(USER, "<alloc::vec::Vec<u8> as a::Fill>::fill"),
    NAMED(USER, "<a::Doc as core::clone::Clone>::clone"),
    NAMED(USER, "<alloc::string::String as core::convert::From<&a::Doc>>::from"),
    NAMED(RUNTIME, "int& std::vector<int>::emplace_back<int>(int&&)"),
    NAMED(RUNTIME, "<alloc::raw_vec::RawVecInner>::finish_grow"),
    NAMED(RUNTIME, "<alloc::vec::Vec<a::Doc> as core::clone::Clone>::clone"),
    NAMED(RUNTIME, "<T as alloc::string::ToString>::to_string"),
    NAMED(RUNTIME, "hashbrown::raw::RawTable<T,A>::reserve_rehash"),
    IN_FILE(RUNTIME, "__rust_alloc", "/home/me/main.rs"),
    IN_FILE(RUNTIME, "<a::Doc as alloc::string::ToString>::to_string", RUST_LIBRARY),
    IN_FILE(RUNTIME, "f()", "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/a"),
    IN_FILE(RUNTIME, "std::__1::vector<int>::resize(int)", "external/toolchain/vector"),
    IN_FILE(USER, "std::hash<Key>::operator()(Key const&) const", "/home/me/key.h"),
    IN_FILE(USER, "core::engine::run", "/home/me/core/src/engine.rs"),
    IN_FILE(DEPENDENCY, "boost::json::parse(int)", "/usr/include/boost/json.hpp"),
    IN_FILE(DEPENDENCY, "bytes::Bytes::new", "/home/me/.cargo/registry/src/i/bytes-1.0/src/lib.rs"),
    IN_MODULE(RUNTIME, NULL, "/opt/gcc/lib64/libstdc++.so.6"),
    IN_MODULE(INSTALLED, "sqlite3_step", "/lib/x86_64-linux-gnu/libsqlite3.so.0"),
    IN_MODULE(USER, NULL, "/home/me/libapp.so"),
};

static struct names names;
static struct stacks stacks;

static void set_up(void)
{
    names = (struct names){0};
    stacks_init(&stacks, &names);
}

static void tear_down(void)
{
    stacks_free(&stacks);
    names_free(&names);
}

static uint32_t call(uint32_t caller, struct function function)
{
    array_push(&stacks.frames, {stacks.modules.count, stacks.locations.count,
                                .location_count = function.name != NULL});
    array_push(&stacks.modules, {.path = function.module});
    array_push(&stacks.locations,
               {.function = function.name, .file = function.file, .line = function.file != NULL});
    return stacks_push(&stacks, caller, stacks.frames.count - 1);
}

START_TEST(examples_have_their_roles)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        enum code_role role =
            role_at((struct stack_cursor){&stacks, .stack = call(STACK_EMPTY, examples[i])});
        ck_assert_msg(role == examples[i].role, "%s has role %d",
                      examples[i].name ?: examples[i].module, role);
    }
}

START_TEST(the_innermost_frame_of_the_best_role_names_a_site)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint32_t stack = STACK_EMPTY;
        enum code_role best = ROLE_RUNTIME;
        size_t index = 0;
        for (size_t left = unit_random(&seed) % 5; left--;) {
            const struct function *function = &examples[unit_random(&seed) % COUNT_OF(examples)];
            stack = call(stack, *function);
            index = function->role >= best ? left : index;
            raise_to(&best, function->role);
        }
        struct user_frame user = user_frame(&stacks, stack);
        ck_assert(user.found == (best > ROLE_RUNTIME) && user.index == index);
    }
}

START_TEST(the_code_that_starts_a_program_is_not_the_users)
{
    uint32_t stack = call(STACK_EMPTY, (struct function)NAMED(USER, "main"));
    stack = call(stack, (struct function)NAMED(STARTUP, "std::rt::lang_start_internal"));
    stack = call(stack, (struct function)NAMED(RUNTIME, "std::thread::current"));
    ck_assert(!user_frame(&stacks, stack).found);
}

START_TEST(a_library_that_runs_on_its_own_names_its_sites)
{
    uint32_t stack = call(STACK_EMPTY, (struct function)NAMED(USER, "main"));
    for (size_t depth = 1; depth < 30; depth++) {
        stack = call(stack, (struct function)IN_MODULE(INSTALLED, "eval", "/usr/lib/libpython.so"));
        ck_assert_uint_eq(user_frame(&stacks, stack).index, depth <= 16 ? depth : 0);
    }
}

SUITE(user_frame)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, examples_have_their_roles);
    tcase_add_test(tests, the_innermost_frame_of_the_best_role_names_a_site);
    tcase_add_test(tests, the_code_that_starts_a_program_is_not_the_users);
    tcase_add_test(tests, a_library_that_runs_on_its_own_names_its_sites);
}
