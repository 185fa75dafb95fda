#include "model/code_role.h"

#include <fnmatch.h>

#include "base/name_tree.h"
#include "base/text.h"
#include "model/wrapper_name.h"

struct place {
    const char *glob;
    enum code_role role;
};

/* The first row that matches a source file counts. */
static const struct place source_places[] = {
    {"*/include/c++/*", ROLE_RUNTIME},
    {"*/include/*-linux-*/c++/*", ROLE_RUNTIME},
    {"*/libstdc++-v3/*", ROLE_RUNTIME},
    {"*/libcxx/include/*", ROLE_RUNTIME},
    {"*/libcxx/src/*", ROLE_RUNTIME},
    {"*/libcxxabi/src/*", ROLE_RUNTIME},
    {"*/lib/gcc/*/include/*", ROLE_RUNTIME},
    {"*/lib/clang/*/include/*", ROLE_RUNTIME},
    {"/usr/include/bits/*", ROLE_RUNTIME},
    {"/usr/include/*-linux-*/bits/*", ROLE_RUNTIME},
    {"/rustc/*", ROLE_RUNTIME},
    {"/rust/deps/*", ROLE_RUNTIME},
    {"/usr/src/rustc-*", ROLE_RUNTIME},
    {"*/lib/rustlib/src/*", ROLE_RUNTIME},
    {"library/alloc/src/*", ROLE_RUNTIME},
    {"library/core/src/*", ROLE_RUNTIME},
    {"library/std/src/*", ROLE_RUNTIME},
    {"/cargo/registry/*", ROLE_RUNTIME}, /* what Rust's library itself was built with, until 1.73 */
    {"*cargo/registry/*", ROLE_DEPENDENCY},
    {"*cargo/git/checkouts/*", ROLE_DEPENDENCY},
    {"/usr/include/*", ROLE_DEPENDENCY},
    {"/usr/local/include/*", ROLE_DEPENDENCY},
    {"*/vcpkg_installed/*", ROLE_DEPENDENCY},
    {"*/.conan/*", ROLE_DEPENDENCY},
    {"*/.conan2/*", ROLE_DEPENDENCY},
    {"*/_deps/*-src/*", ROLE_DEPENDENCY}, /* CMake's FetchContent */
};

static const struct place module_places[] = {
    {"*/libstdc++.so*", ROLE_RUNTIME},   {"*/libc++.so*", ROLE_RUNTIME},
    {"*/libc++abi.so*", ROLE_RUNTIME},   {"*/libgcc_s.so*", ROLE_RUNTIME},
    {"*/libpthread[.-]*", ROLE_RUNTIME}, {"*/libdl[.-]*", ROLE_RUNTIME},
    {"*/libstd-*.so", ROLE_RUNTIME},     {"/lib/*", ROLE_INSTALLED},
    {"/lib64/*", ROLE_INSTALLED},        {"/usr/lib/*", ROLE_INSTALLED},
    {"/usr/lib64/*", ROLE_INSTALLED},    {"/usr/libexec/*", ROLE_INSTALLED},
    {"/bin/*", ROLE_INSTALLED},          {"/sbin/*", ROLE_INSTALLED},
    {"/usr/bin/*", ROLE_INSTALLED},      {"/usr/sbin/*", ROLE_INSTALLED},
    {"*/*-packages/*", ROLE_INSTALLED},  {"*/lib-dynload/*", ROLE_INSTALLED},
    {"*/bin/node", ROLE_INSTALLED},      {"*/libnode.so*", ROLE_INSTALLED},
};

static const struct place javascript_places[] = {{"node:*", ROLE_SCRIPT_LIBRARY},
                                                 {"*/node_modules/*", ROLE_DEPENDENCY},
                                                 {"/usr/share/nodejs/*", ROLE_DEPENDENCY}};

static const struct place python_places[] = {
    {"<frozen importlib.*", ROLE_INTERPRETER}, {"*/heapsake/__init__.py", ROLE_WRAPPER},
    {"*/heapsake/_*.py", ROLE_WRAPPER},        {"*/site-packages/*", ROLE_DEPENDENCY},
    {"*/dist-packages/*", ROLE_DEPENDENCY},    {"<frozen *", ROLE_SCRIPT_LIBRARY},
    {"*/lib/python3*", ROLE_SCRIPT_LIBRARY},   {"*/lib64/python3*", ROLE_SCRIPT_LIBRARY},
};

/* No Python code runs for much of these, so they stay to name that work. */
static const char *const interpreter_stages[] = {
    "Py_InitializeFromConfig", "Py_FinalizeEx", "Py_NewInterpreter", "Py_NewInterpreterFromConfig"};

static const char *const cxx_namespaces[] = {"std", "__gnu_cxx", "__cxxabiv1", "__gnu_pbds"};
static const char *const rust_crates[] = {"std", "core", "alloc", "hashbrown", "__rustc"};

/* What a program may specialize in namespace std. */
static const char *const customization_points[] = {"hash",      "less", "equal_to",
                                                   "formatter", "swap", "default_delete"};

/* The runtime's functions that are linked into the program and have no namespace. */
static const char *const runtime_prefixes[] = {"__rust_", "__rdl_", "__rg_", "__cxa_", "__libc_"};
static const char *const runtime_functions[] = {"execute_native_thread_routine"};

/* Their callers are code that the toolchain adds to the program: _start, and Rust's C `main`. */
static const char *const startup_functions[] = {"__libc_start_main", "__libc_start_main_impl",
                                                "std::rt::lang_start_internal", "_start"};

/* A test framework's functions are in one of these namespaces. So are some tests, whose files have
 * other names. */
static const struct {
    const char *namespace, *files;
} frameworks[] = {{"testing", "g[mt][eo][cs][kt][-.]*"},
                  {"Catch", "catch[._]*"},
                  {"benchmark", "benchmark[._]*"},
                  {"heapsake_gtest", "*"},
                  {"heapsake_catch2", "*"},
                  {"heapsake_benchmark", "*"}};

/* These run the cases. Their callers are the same for all. */
static const char *const case_runners[] = {"testing::TestInfo::Run(", "Catch::RunContext::runTest(",
                                           "benchmark::internal::BenchmarkInstance::Run(",
                                           "heapsake_benchmark::run("};

static enum code_role framework_role(const struct source_location *at,
                                     const struct name_node *function)
{
    for (size_t i = 0; i < COUNT_OF(case_runners); i++)
        if (starts_with(at->function, case_runners[i]))
            return ROLE_STARTUP;
    for (size_t i = 0; i < COUNT_OF(frameworks) && function->first->next; i++)
        if (name_is(function->first, frameworks[i].namespace) &&
            (!at->file || fnmatch(frameworks[i].files, basename(at->file), 0) == 0))
            return ROLE_DEPENDENCY;
    return ROLE_USER;
}

static enum code_role role_by_place(const struct place *places, size_t count, const char *path)
{
    for (size_t i = 0; path && i < count; i++)
        if (fnmatch(places[i].glob, path, 0) == 0)
            return places[i].role;
    return ROLE_USER;
}

/* Whether a phrase has a path, outside any template arguments, into a crate that is not Rust's. */
static bool names_other_crate(const struct name_node *phrase)
{
    for (const struct name_node *term = phrase ? phrase->first : NULL; term; term = term->next)
        if (term->kind == NAME_PATH && term->first->next && !term->first->self &&
            !name_is_among(term->first, rust_crates, COUNT_OF(rust_crates)))
            return true;
    return false;
}

/* Only the crate of the type, of the trait or of the trait's argument can implement a trait. */
static bool is_rust_library(const struct name_node *function)
{
    const struct name_node *self = function->first->self;
    if (!self)
        return function->first->next &&
               name_is_among(function->first, rust_crates, COUNT_OF(rust_crates));
    const struct name_node *trait = self->first ? name_last(self->first) : NULL;
    if (name_path_is(trait, "core::convert::From") && name_last(trait)->arguments &&
        names_other_crate(name_last(trait)->arguments->first))
        return false;
    return !names_other_crate(self->first);
}

/* The functions through which std::function and threads call the program. Its own code is usually
 * inlined into them, and only debug info could tell the two apart. */
static bool calls_closure(const struct name_node *function)
{
    static const struct {
        const char *class, *method;
    } callers[] = {
        {"_Function_handler", "_M_invoke"},
        {"_State_impl", "_M_run"},
        {"__func", "operator()"},
        {"__1", "__thread_proxy"},
        {"backtrace", "__rust_begin_short_backtrace"},
    };
    for (const struct name_node *scope = function->first; scope->next; scope = scope->next)
        for (size_t i = 0; i < COUNT_OF(callers); i++)
            if (name_is(scope, callers[i].class) && name_is(scope->next, callers[i].method))
                return true;
    return false;
}

static bool is_runtime_name(const struct name_node *function, bool has_source)
{
    const struct name_node *first = function->first;
    if (!has_source && calls_closure(function))
        return false;
    for (size_t i = 0; i < COUNT_OF(runtime_prefixes); i++)
        if (name_starts_with(name_last(function), runtime_prefixes[i]))
            return true;
    if (name_is_among(first, runtime_functions, COUNT_OF(runtime_functions)))
        return true;
    /* Only C++ has parameters in its names. */
    if (!name_last(function)->parameters)
        return !has_source && is_rust_library(function);
    if (!first->next || !name_is_among(first, cxx_namespaces, COUNT_OF(cxx_namespaces)))
        return false;
    const struct name_node *second = name_is(first->next, "__1") ? first->next->next : first->next;
    return !has_source ||
           !name_is_among(second, customization_points, COUNT_OF(customization_points));
}

bool is_runtime_function(const char *name)
{
    CLEANUP(name_tree_free) struct name_tree tree = name_parse(name);
    const struct name_node *function = name_function(&tree);
    return function && is_runtime_name(function, false);
}

static enum code_role python_role(const struct source_location *at)
{
    const char *file = at->file ?: "", *function = at->function ?: "";
    /* The script that an installer writes to start a package would name all of its sites alike. */
    if (fnmatch("*/bin/*", file, 0) == 0 && !strchr(basename(file), '.') &&
        strcmp(function, "<module>") == 0)
        return ROLE_DEPENDENCY;
    /* Code that a library has generated, such as a dataclass's __init__, works for its caller. */
    if (strcmp(file, "<string>") == 0 && starts_with(function, "__create_fn__"))
        return ROLE_SCRIPT_LIBRARY;
    return role_by_place(python_places, COUNT_OF(python_places), file);
}

static enum code_role jit_role(const struct stacks *stacks, const struct source_location *at)
{
    /* Only the trampolines of `python -X perf` have a file and no line. */
    if (at->file && !at->line)
        return stacks->has_python ? ROLE_INTERPRETER : python_role(at);
    if (!at->function || strcmp(at->function, UNLISTED_CODE) == 0)
        return ROLE_INTERPRETER;
    return role_by_place(javascript_places, COUNT_OF(javascript_places), at->file);
}

/* In a program that has Python linked into it, only a name tells the two apart. */
static bool is_in_interpreter(const struct source_frame *frame)
{
    const char *function = frame->location.function ?: "";
    return frame->module->flags & MODULE_INTERPRETER &&
           (strstr(frame->module->name, "python") || starts_with(function, "Py") ||
            starts_with(function, "_Py"));
}

static enum code_role find_role(const struct stacks *stacks, const struct source_frame *frame)
{
    const struct source_location *at = &frame->location;
    if (frame->module->flags & MODULE_PYTHON)
        return python_role(at);
    if (frame->module->flags & MODULE_JIT)
        return jit_role(stacks, at);
    if (at->function && is_among(at->function, startup_functions, COUNT_OF(startup_functions)))
        return ROLE_STARTUP;
    if (is_in_interpreter(frame))
        return at->function &&
                       is_among(at->function, interpreter_stages, COUNT_OF(interpreter_stages))
                   ? ROLE_INSTALLED
                   : ROLE_INTERPRETER;
    enum code_role of_module =
        frame->module->flags & (MODULE_LOADER | MODULE_LIBC | MODULE_ALLOCATOR)
            ? ROLE_RUNTIME
            : role_by_place(module_places, COUNT_OF(module_places), frame->module->path);
    enum code_role role =
        MIN(of_module, role_by_place(source_places, COUNT_OF(source_places), at->file));
    if (role == ROLE_RUNTIME || !at->function)
        return role;
    CLEANUP(name_tree_free) struct name_tree tree = name_parse(at->function);
    const struct name_node *function = name_function(&tree);
    if (function && is_runtime_name(function, at->file))
        return ROLE_RUNTIME;
    if (!function)
        return role;
    return is_wrapper_name(function) ? ROLE_WRAPPER : MIN(role, framework_role(at, function));
}

enum code_role frame_role(const struct stacks *stacks, const struct frame *frame, uint32_t index)
{
    struct name_cache *cache = stacks->name_cache;
    uint8_t *known = frame->location_count
                         ? array_at(&cache->role_by_location, frame->first_location + index)
                         : array_at(&cache->role_by_module, frame->module);
    if (*known)
        return *known;
    struct source_frame source = frame_function(stacks, frame, index);
    enum code_role role = find_role(stacks, &source);
    /* A run that is being watched may yet describe the module. */
    *known = source.module->path ? role : 0;
    return role;
}

enum code_role role_at(struct stack_cursor cursor)
{
    const struct stacks *stacks = cursor.stacks;
    const struct stack_node *node = &stacks->nodes.items[cursor.stack];
    const struct frame *frame = &stacks->frames.items[node->frame];
    enum code_role role = frame_role(stacks, frame, cursor.location);
    if (!node->has_script || role <= ROLE_INSTALLED)
        return role;
    /* A script's line says more than native code with no line, wherever that is installed. */
    struct source_frame source = frame_function(stacks, frame, cursor.location);
    return source.location.line || frame_is_script(&source) ? role : ROLE_INSTALLED;
}
