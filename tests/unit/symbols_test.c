#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/line_table.h"
#include "symbols_fixture.h"
#include "unit.h"

static void close_indirect(struct symbol_file **file)
{
    symbol_file_close(*file);
}
#define AUTO_CLOSE CLEANUP(close_indirect)

static void expect_one_frame(struct symbol_file *file, const char *function)
{
    struct probe probe = probe_named(function);
    AUTO_FREE char *expected = format_string("%s frames.c:%u", function, probe.line);
    ck_assert_str_eq(describe(file, probe.address), expected);
}

static void expect_full_frames(void)
{
    AUTO_CLOSE struct symbol_file *file = open_module();
    struct probe inner = probe_named("inner");
    AUTO_FREE char *expected =
        format_string("inner frames.c:%u < middle frames.c:%u < outer frames.c:%u", inner.line,
                      probe_named("middle").line, probe_named("outer").line);
    ck_assert_str_eq(describe(file, inner.address), expected);
    expect_one_frame(file, "outer");
    expect_one_frame(file, "cloned");
    expect_one_frame(file, "exported");
}

static void expect_at(const char *label, const char *expected)
{
    AUTO_CLOSE struct symbol_file *file = open_module();
    ck_assert_str_eq(describe(file, probe_named(label).address), expected);
}

static const char *const builds[] = {
    "gcc -g -O0",
    "gcc -g -O2 -fno-pie -no-pie",
    "gcc -gdwarf-4 -O2",
    "gcc -gdwarf-5 -gdwarf64 -O2",
    "gcc -g -O2 -flto -gz",
    "gcc -g -O2 -Wl,--compress-debug-sections=zlib-gnu",
    "gcc -g -O2 -Wl,--build-id=none",
    "gcc -gdwarf-4 -O2 -ffunction-sections -Wl,--gc-sections",
    "gcc -gdwarf-5 -O2 -ffunction-sections -Wl,--gc-sections",
    "clang -gdwarf-4 -O2",
    "clang -gdwarf-5 -O2 -gz",
    "clang -gdwarf-5 -O2 -ffunction-sections -Wl,--gc-sections",
};

START_TEST(frames_have_their_known_lines)
{
    build_program(builds[_i], "frames.c");
    expect_full_frames();

    AUTO_CLOSE struct symbol_file *file = open_module();
    const struct source_location *frames;
    ck_assert_uint_eq(symbol_file_resolve(file, probe_named("outer").address, &frames), 1);
    AUTO_FREE char *path = realpath("sources/frames.c", NULL);
    ck_assert_str_eq(frames[0].file, path);
    ck_assert_str_eq(describe(file, 1), "");
    ck_assert_str_eq(describe(file, UINT64_MAX), "");
}

START_TEST(every_address_agrees_with_llvm_symbolizer)
{
    build_program(_i ? "clang++ -g -O2" : "g++ -g -O2", "names.cc");
    shell("nm -S program | while read start size kind name; do case $name in main|probe|_Z*Ei) "
          "seq $((0x$start)) $((0x$start + 0x$size - 1));; esac; done > addresses");
    AUTO_FREE char *answers =
        shell_output("llvm-symbolizer -e program -a -f=none --output-style=GNU < addresses");
    AUTO_CLOSE struct symbol_file *file = open_module();
    const struct source_location *frames = NULL;
    size_t left = 0, compared = 0;
    for (char *line = strtok(answers, "\n"); line; line = strtok(NULL, "\n")) {
        if (strncmp(line, "0x", 2) == 0) {
            ck_assert_uint_eq(left, 0);
            left = symbol_file_resolve(file, strtoull(line, NULL, 16), &frames);
            continue;
        }
        ck_assert_uint_gt(left--, 0);
        AUTO_FREE char *ours = format_string("%s:%u", frames->file, frames->line);
        *(strstr(line, " (discriminator") ?: strchr(line, '\0')) = '\0';
        ck_assert_str_eq(ours, line);
        frames++;
        compared++;
    }
    ck_assert_uint_gt(compared, 100);
}

START_TEST(clones_and_cold_parts_take_the_public_name)
{
    build_program("gcc -g -O2", "frames.c");
    shell("nm program | grep -q __split_internal.cold && nm program | grep -q cloned.constprop");
    AUTO_CLOSE struct symbol_file *file = open_module();
    expect_one_frame(file, "split");
    shell("strip --strip-debug program");
    expect_at("cloned", "cloned");
}

START_TEST(dropped_code_captures_no_address)
{
    build_program("gcc -g -O2 -ffunction-sections -Wl,--gc-sections", "frames.c");
    shell("! nm program | grep dropped");
    AUTO_CLOSE struct symbol_file *file = open_module();
    for (uint64_t address = 0; address < 0x4000; address++) {
        const char *frames = describe(file, address);
        ck_assert_msg(!strstr(frames, "dropped") && !strstr(frames, "filler"), "%s", frames);
    }
}

START_TEST(objects_of_two_compilers_mix)
{
    shell("clang -g -O2 -c sources/frames.c && gcc -g frames.o sources/probe.c -o program && "
          "./program > probes");
    identify("program");
    expect_full_frames();
}

static const char *const split_builds[] = {"gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4",
                                           "clang -gdwarf-5"};

START_TEST(split_dwarf_is_found_and_verified)
{
    AUTO_FREE char *compiler = format_string("%s -O2 -gsplit-dwarf", split_builds[_i]);
    build_program(compiler, "frames.c");
    expect_full_frames();
    shell("%s -o program.dwp *.dwo && rm *.dwo", _i ? "llvm-dwp" : "dwp");
    expect_full_frames();

    /* These have the right names, but are of other code. */
    shell("rm program.dwp && mv program kept && %s -O0 sources/frames.c sources/probe.c -o program"
          " && mv kept program",
          compiler);
    AUTO_CLOSE struct symbol_file *file = open_module();
    expect_one_frame(file, "outer");
    ck_assert_ptr_null(strchr(describe(file, probe_named("inner").address), '<'));
    ck_assert_uint_eq(symbol_file_sources(file).missing_split_units, 1);

    shell("for name in *.dwo; do rm $name && mkfifo $name; done && mkfifo program.dwp");
    AUTO_CLOSE struct symbol_file *with_pipes = open_module();
    expect_one_frame(with_pipes, "cloned");
}

/* As gdb's manual makes it: with only the functions that .dynsym lacks. */
START_TEST(mini_debug_info_names_a_stripped_binary)
{
    build_program("gcc -g -O2 -rdynamic", "frames.c");
    shell("nm program | awk '$2 == \"t\" { print $3 }' > kept && "
          "objcopy --only-keep-debug program mini && objcopy -S --keep-symbols=kept mini && "
          "xz mini && head -c -40 mini.xz > cut.xz && strip program -o stripped && "
          "objcopy --add-section .gnu_debugdata=mini.xz stripped program");
    expect_at("cloned", "cloned");
    expect_at("exported", "exported");
    shell("objcopy --add-section .gnu_debugdata=cut.xz stripped program");
    expect_at("cloned", "");
    expect_at("exported", "exported");
}

static const char *describe_under(const char *folder)
{
    struct root_folder root = {open(folder, O_PATH)};
    struct file_search search = {"/no-debug-root", .root = &root};
    AUTO_CLOSE struct symbol_file *file = symbol_file_open(module_identity(), &search);
    const char *text = file ? describe(file, probe_named("cloned").address) : "no file";
    close(root.descriptor);
    return text;
}

START_TEST(no_link_leads_out_of_a_root)
{
    build_program("gcc -g -O2", "frames.c");
    AUTO_FREE char *named = format_string("cloned frames.c:%u", probe_named("cloned").line);
    shell("mkdir -p jail/real && objcopy --only-keep-debug program linked && "
          "objcopy -S --add-gnu-debuglink=linked program jail/real/binary && mv program outside");
    shell("ln -s /real/binary jail/program && cp linked jail/real");
    ck_assert_str_eq(describe_under("jail"), named);
    shell("ln -sf \"$PWD/linked\" jail/real/linked");
    ck_assert_str_eq(describe_under("jail"), "");
    shell("ln -sf ../outside jail/program");
    ck_assert_str_eq(describe_under("jail"), "no file");
    shell("rm jail/program && mkfifo jail/program");
    ck_assert_str_eq(describe_under("jail"), "no file");
    shell("mv outside program");
    ck_assert_str_eq(describe_under("jail"), named);
}

static void expect_inlined(struct symbol_file *file, const char *label, const char *function)
{
    const struct source_location *frames;
    struct probe probe = probe_named(label);
    ck_assert_uint_eq(symbol_file_resolve(file, probe.address, &frames), 2);
    ck_assert_str_eq(frames[0].function, function);
    ck_assert_uint_eq(frames[0].line, probe.line);
    ck_assert_str_eq(frames[1].function, "shop::checkout(int)");
}

static void expect_cplusplus_names(const char *lambda)
{
    AUTO_CLOSE struct symbol_file *file = open_module();
    expect_inlined(file, "method", "shop::Cart<int>::add(int const&, unsigned long)");
    expect_inlined(file, "anonymous",
                   "shop::(anonymous namespace)::hidden(char const*, shop::Cart<int>&)");
    expect_inlined(file, "static", "shop::local(long)");
    expect_inlined(file, "lambda", lambda);
}

#define GCC_LAMBDA "shop::checkout(int)::{lambda}::operator()(int)"

static const struct {
    const char *compiler, *lambda;
} cplusplus_builds[] = {
    {"g++ -g -O2", GCC_LAMBDA},
    {"g++ -g -O2 -flto -gz", GCC_LAMBDA},
    {"clang++ -g -O2", "shop::checkout(int)::$_0::operator()(int) const"},
};

START_TEST(cplusplus_names_are_qualified)
{
    build_program(cplusplus_builds[_i].compiler, "names.cc");
    expect_cplusplus_names(cplusplus_builds[_i].lambda);
}

START_TEST(dwz_files_are_found_and_verified)
{
    build_program("gcc -g -O2", "frames.c");
    shell("cp program twin && dwz -m shared.debug -M shared.debug program twin");
    expect_full_frames();

    shell("cp twin shared.debug");
    AUTO_CLOSE struct symbol_file *file = open_module();
    ck_assert_int_eq(describe(file, probe_named("inner").address)[0], '?');
    expect_one_frame(file, "outer");
}

START_TEST(zstd_sections_are_read)
{
    build_program("gcc -g -O2", "frames.c");
    shell("objcopy --compress-debug-sections=zstd program");
    expect_full_frames();
}

START_TEST(a_stripped_binary_gives_no_wrong_name)
{
    build_program("gcc -g -O2 -rdynamic -fno-toplevel-reorder -s", "frames.c");
    expect_at("exported", "exported");
    expect_at("cloned", "");
}

START_TEST(a_rebuilt_binary_is_refused)
{
    build_program("gcc -g -O2", "frames.c");
    shell("gcc -g -O1 sources/frames.c sources/probe.c -o program");
    ck_assert_ptr_null(open_module());
}

START_TEST(size_and_time_stand_in_for_a_build_id)
{
    build_program("gcc -g -O2 -Wl,--build-id=none", "frames.c");
    shell("cp -p program original && touch -d 2001-01-01 program");
    ck_assert_ptr_null(open_module());
    shell("echo >> program && touch -r original program");
    ck_assert_ptr_null(open_module());
    shell("cp -p original program");
    expect_full_frames();
}

START_TEST(a_debug_file_by_build_id_outlives_the_binary)
{
    build_program("gcc -g -O2", "frames.c");
    AUTO_FREE char *path = build_id_path();
    shell("objcopy --only-keep-debug --compress-debug-sections program %s && strip program", path);
    expect_full_frames();
    shell("gcc -g -O1 sources/frames.c sources/probe.c -o program");
    expect_full_frames();
    shell("mv program other");
    expect_full_frames();
    shell("mv other %s", path);
    ck_assert_ptr_null(open_module());
}

static const char *const debuglink_folders[] = {".", ".debug", "root/$(pwd -P)"};

START_TEST(a_debuglink_is_followed_and_verified)
{
    const char *folder = debuglink_folders[_i / 2];
    const char *compiler = _i % 2 ? "gcc -g -Wl,--build-id=none" : "gcc -g -Wl,--build-id";
    build_program(compiler, "frames.c");
    shell("d=\"%s\" && mkdir -p \"$d\" && objcopy --only-keep-debug program \"$d/linked\" && "
          "objcopy --strip-all --add-gnu-debuglink=\"$d/linked\" program",
          folder);
    identify("program");
    expect_full_frames();
    shell("%s -O1 sources/frames.c sources/probe.c -o other && "
          "objcopy --only-keep-debug other \"%s/linked\"",
          compiler, folder);
    expect_at("outer", "");
}

START_TEST(only_regular_elf_files_are_opened)
{
    build_program("gcc -g", "frames.c");
    AUTO_FREE char *path = build_id_path();
    shell("rm program && mkfifo program %s", path);
    ck_assert_ptr_null(open_module());
    shell("rm program && mkdir program");
    ck_assert_ptr_null(open_module());
    shell("rmdir program && echo text > program");
    ck_assert_ptr_null(open_module());
}

static int next_descriptor(void)
{
    int descriptor = open(".", O_RDONLY);
    close(descriptor);
    return descriptor;
}

START_TEST(an_open_file_holds_nothing_of_the_binary)
{
    build_program("gcc -g -O2", "frames.c");
    int descriptor = next_descriptor();
    AUTO_CLOSE struct symbol_file *used = open_module();
    AUTO_CLOSE struct symbol_file *unused = open_module();
    describe(used, 1);
    ck_assert_int_eq(next_descriptor(), descriptor);
    shell(_i ? ": > program"
             : "gcc -g sources/frames.c sources/probe.c -o other; cat other > program");
    expect_one_frame(used, "outer");
    ck_assert_str_eq(describe(unused, probe_named("outer").address), "outer");
}

START_TEST(damage_does_not_crash)
{
    build_program(_i ? "g++ -g -O2 -gz" : "g++ -g -O2", "names.cc");
    uint64_t address = probe_named("anonymous").address, seed = 1;
    int descriptor = open("program", O_RDWR), named = 0;
    for (int round = 0; round < 2000; round++) {
        off_t offset = (off_t)(unit_random(&seed) % module_identity()->file_size);
        uint8_t original, damaged = (uint8_t)unit_random(&seed);
        ck_assert_int_eq(pread(descriptor, &original, 1, offset), 1);
        ck_assert_int_eq(pwrite(descriptor, &damaged, 1, offset), 1);
        AUTO_CLOSE struct symbol_file *file = open_module();
        if (file) {
            const struct global_symbol *globals;
            symbol_file_globals(file, &globals);
            named += strstr(describe(file, address), "shop::checkout") != NULL;
        }
        ck_assert_int_eq(pwrite(descriptor, &original, 1, offset), 1);
    }
    close(descriptor);
    ck_assert_int_gt(named, 1500);
}

static uint64_t size_of_global(struct symbol_file *file, const char *name)
{
    const struct global_symbol *globals;
    size_t count = symbol_file_globals(file, &globals);
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        ck_assert_uint_gt(globals[i].size, 0);
        if (i)
            ck_assert_uint_ge(globals[i].address, globals[i - 1].address + globals[i - 1].size);
        if (strcmp(globals[i].name, name) == 0)
            size += globals[i].size;
    }
    return size;
}

START_TEST(globals_are_the_writable_variables)
{
    build_program("gcc -g", "frames.c");
    if (_i) {
        AUTO_FREE char *path = build_id_path();
        shell("objcopy --only-keep-debug program %s && rm program", path);
    }
    AUTO_CLOSE struct symbol_file *file = open_module();
    ck_assert_uint_eq(size_of_global(file, "initialised"), 16);
    ck_assert_uint_eq(size_of_global(file, "zeroed"), 100);
    ck_assert_uint_eq(size_of_global(file, "calls"), 8);
    ck_assert_uint_eq(size_of_global(file, "__zeroed_alias"), 0);
    ck_assert_uint_eq(size_of_global(file, "constant"), 0);
    ck_assert_uint_eq(size_of_global(file, "per_thread"), 0);

    build_program("g++", "names.cc");
    AUTO_CLOSE struct symbol_file *cplusplus = open_module();
    ck_assert_uint_eq(size_of_global(cplusplus, "shop::stock"), 12);
}

/* With the distribution's debug file, if it is installed, and with .dynsym alone. */
START_TEST(libc_functions_have_their_public_names)
{
    void *libc = dlopen("libc.so.6", RTLD_LAZY);
    struct link_map *map;
    ck_assert_int_eq(dlinfo(libc, RTLD_DI_LINKMAP, &map), 0);
    identify(map->l_name);
    AUTO_CLOSE struct symbol_file *file =
        _i ? symbol_file_open(module_identity(),
                              &(struct file_search){.debug_root = SYSTEM_DEBUG_ROOT})
           : open_module();
    static const char *const names[] = {"strdup", "fopen", "malloc", "free", "getdelim"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct source_location *frames;
        size_t count =
            symbol_file_resolve(file, (uintptr_t)dlsym(libc, names[i]) - map->l_addr, &frames);
        ck_assert_uint_gt(count, 0);
        ck_assert_str_eq(frames[count - 1].function, names[i]);
    }
}

START_TEST(symbols_are_demangled)
{
    static const char *const cases[][2] = {
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"__GI__IO_file_doallocate", "_IO_file_doallocate"},
        {"grow.part.0.isra.0.cold", "grow"},
        {"table.lto_priv.0", "table"},
        {"table.__uniq.12.llvm.34.Tgm", "table"},
        {"calls.1", "calls"},
        {"main._omp_fn.1", "main._omp_fn.1"},
        {"main._omp_fn.10.constprop.0.cold", "main._omp_fn.10"},
        {"main.omp_outlined.cold", "main.omp_outlined"},
        {".omp_outlined..2", ".omp_outlined..2"},
        {"_Z4fillv._omp_fn.0.lto_priv.0", "fill() [clone ._omp_fn.0]"},
        {"runtime.mallocgc", "runtime.mallocgc"},
        {"_ZN4shop3addEi.constprop.0", "shop::add(int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"i", "i"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = demangle(cases[i][0]);
        ck_assert_str_eq(name, cases[i][1]);
    }
    AUTO_FREE char *symbol = format_string("_Z2000f%01999dv", 0);
    AUTO_FREE char *name = demangle(symbol);
    ck_assert_str_eq(name + 2000, "()");
}

START_TEST(source_paths_are_tidied)
{
    static const char *const cases[][3] = {
        {"/home/build", "../src/./a.c", "/home/src/a.c"},
        {"/home/build", "/usr/lib/../include//a.h", "/usr/include/a.h"},
        {"./malloc", "./malloc/malloc.c", "malloc/malloc.c"},
        {"./csu", "../sysdeps/start.S", "sysdeps/start.S"},
        {NULL, "../../x/../a.c", "../../a.c"},
        {"/", "../a.c", "/a.c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *path = source_path(cases[i][0], cases[i][1]);
        ck_assert_str_eq(path, cases[i][2]);
    }
}

SUITE(symbols)
{
    tcase_add_checked_fixture(tests, fixture_enter, fixture_leave);
    tcase_add_loop_test(tests, frames_have_their_known_lines, 0, COUNT_OF(builds));
    tcase_add_loop_test(tests, every_address_agrees_with_llvm_symbolizer, 0, 2);
    tcase_add_test(tests, clones_and_cold_parts_take_the_public_name);
    tcase_add_test(tests, dropped_code_captures_no_address);
    tcase_add_test(tests, objects_of_two_compilers_mix);
    tcase_add_loop_test(tests, split_dwarf_is_found_and_verified, 0, COUNT_OF(split_builds));
    tcase_add_test(tests, mini_debug_info_names_a_stripped_binary);
    tcase_add_test(tests, no_link_leads_out_of_a_root);
    tcase_add_loop_test(tests, cplusplus_names_are_qualified, 0, COUNT_OF(cplusplus_builds));
    tcase_add_test(tests, dwz_files_are_found_and_verified);
    tcase_add_test(tests, zstd_sections_are_read);
    tcase_add_test(tests, a_stripped_binary_gives_no_wrong_name);
    tcase_add_test(tests, a_rebuilt_binary_is_refused);
    tcase_add_test(tests, size_and_time_stand_in_for_a_build_id);
    tcase_add_test(tests, a_debug_file_by_build_id_outlives_the_binary);
    tcase_add_loop_test(tests, a_debuglink_is_followed_and_verified, 0,
                        2 * COUNT_OF(debuglink_folders));
    tcase_add_test(tests, only_regular_elf_files_are_opened);
    tcase_add_loop_test(tests, an_open_file_holds_nothing_of_the_binary, 0, 2);
    tcase_add_loop_test(tests, damage_does_not_crash, 0, 2);
    tcase_add_loop_test(tests, globals_are_the_writable_variables, 0, 2);
    tcase_add_loop_test(tests, libc_functions_have_their_public_names, 0, 2);
    tcase_add_test(tests, symbols_are_demangled);
    tcase_add_test(tests, source_paths_are_tidied);
}
