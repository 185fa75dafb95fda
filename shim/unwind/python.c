#include "unwind/python.h"

#include <string.h>
#include <unistd.h>

#include "base/host.h"
#include "base/text.h"
#include "unwind/python_memory.h"
#include "unwind/rule.h"

enum {
    HEAD_BYTES = 16,
    FREE_THREADED_HEAD_BYTES = 32,
    RELEASE_CANDIDATE = 0xc, /* from then on, a version's layout is fixed */
    FINAL_RELEASE = 0xf,
};

/* So large that no sum of an epoch and an address equals another. */
#define EPOCH_STEP UINT64_C(0xd1b54a32d192ed03)

/* Only a free-threaded build has it. */
#define FREE_THREADED_SYMBOL "_Py_DecRefShared"

struct python python;
void (*python_on_freed_code)(uintptr_t code);
_Atomic uint64_t python_epochs[PYTHON_EPOCHS];

struct candidate {
    const struct symbol_tables *module, *program;
    struct python python;
    unsigned major, minor, level;
};

static void *function_of(const struct symbol_tables *module, const char *name)
{
    const Elf64_Sym *symbol = lookup_symbol(module, name);
    return symbol ? lookup_address(module, symbol) : NULL;
}

/* A program that uses a library's variable may have the one live copy of it. */
static uintptr_t variable_of(const struct candidate *candidate, const char *name)
{
    return (uintptr_t)(function_of(candidate->program, name)
                           ?: function_of(candidate->module, name));
}

static void read_version(struct candidate *candidate, const char *(*get_version)(void))
{
    const unsigned long *number = (const unsigned long *)variable_of(candidate, "Py_Version");
    if (number) {
        candidate->major = *number >> 24;
        candidate->minor = *number >> 16 & 0xff;
        candidate->level = *number >> 4 & 0xf;
        return;
    }
    const char *text = get_version();
    candidate->major = text_get_number(&text, 10);
    candidate->minor = text_skip(&text, ".") ? text_get_number(&text, 10) : 0;
    if (text_skip(&text, "."))
        text_get_number(&text, 10);
    candidate->level = *text == 'a' || *text == 'b' ? 0 : FINAL_RELEASE;
}

/* False if the interpreter does not publish what its row expects. */
static bool take_published_offsets(struct candidate *candidate)
{
    const uint64_t *published = (const uint64_t *)variable_of(candidate, "_PyRuntime");
    bool has_cookie = published && memcmp(published, "xdebugpy", sizeof *published) == 0 &&
                      published[1] >> 16 == (candidate->major << 8 | candidate->minor) &&
                      published[2] == candidate->python.is_free_threaded;
    uint16_t columns[sizeof(struct python_layout) / sizeof(uint16_t)];
    memcpy(columns, &candidate->python.at, sizeof columns);
    for (uint16_t *column = columns; column < columns + COUNT_OF(columns); column++) {
        if (*column < PUBLISHED(0))
            continue;
        if (!has_cookie || published[*column - PUBLISHED(0)] > UINT16_MAX)
            return false;
        *column = published[*column - PUBLISHED(0)];
    }
    memcpy(&candidate->python.at, columns, sizeof columns);
    return true;
}

static bool find_functions(struct python *found, const struct symbol_tables *module)
{
    found->own_state = function_of(module, "PyGILState_GetThisThreadState");
    found->current_state = function_of(module, "PyThreadState_GetUnchecked")
                               ?: function_of(module, "_PyThreadState_UncheckedGet");
    found->is_finalizing =
        function_of(module, "Py_IsFinalizing") ?: function_of(module, "_Py_IsFinalizing");
    found->main_interpreter = function_of(module, "PyInterpreterState_Main");
    found->newest_interpreter = function_of(module, "PyInterpreterState_Head");
    found->next_interpreter = function_of(module, "PyInterpreterState_Next");
    found->first_state = function_of(module, "PyInterpreterState_ThreadHead");
    found->next_state = function_of(module, "PyThreadState_Next");
    return found->own_state && found->current_state && found->is_finalizing &&
           found->main_interpreter && found->newest_interpreter && found->next_interpreter &&
           found->first_state && found->next_state;
}

/* A build with larger headers, as with Py_TRACE_REFS, fails this. */
static bool has_expected_code_type(const struct python *found)
{
    struct stack_reader reader = {0};
    uintptr_t members = found->code_type + found->head;
    uintptr_t size = python_word(&reader, members + TYPE_BASIC_SIZE);
    char name[sizeof "code"];
    return found->type_type && python_word(&reader, members - sizeof members) == found->type_type &&
           python_copy(&reader, python_word(&reader, members + TYPE_NAME), name, sizeof name) &&
           memcmp(name, "code", sizeof name) == 0 &&
           (!found->at.code_instructions || size == found->at.code_instructions) &&
           python_word(&reader, members + TYPE_DEALLOC);
}

static void (*free_code)(uintptr_t code);

static void notice_and_free_code(uintptr_t code)
{
    atomic_fetch_add_explicit(python_epoch(code), EPOCH_STEP, memory_order_relaxed);
    if (python_on_freed_code)
        python_on_freed_code(code);
    free_code(code);
}

/* Python's own allocator hides frees, and a new code object often gets an old one's address. So
 * the shim stands in for the type's destructor. Threads that race here all write the same. */
static void watch_code_objects(const struct python *found)
{
    void (*_Atomic *slot)(uintptr_t) = (void *)(found->code_type + found->head + TYPE_DEALLOC);
    void (*destructor)(uintptr_t) = *slot;
    static const void *watched; /* Another tool may since have put its own in front. */
    if (destructor == notice_and_free_code ||
        (watched == slot && !span_has(found->module, (uintptr_t)destructor)))
        return;
    free_code = destructor;
    *slot = notice_and_free_code;
    watched = slot;
}

/* Returns why it cannot be read, or null. */
static const char *examine(struct candidate *candidate)
{
    struct python *found = &candidate->python;
    const struct python_layout *layout =
        candidate->major == 3 ? python_layout_of(candidate->minor) : NULL;
    if (!layout)
        return "heapsake does not know that version";
    if (candidate->level < RELEASE_CANDIDATE)
        return "it is an alpha or beta release";
    if (python.is_present && python.module.start != found->module.start)
        return "it is the second interpreter in the process";
    found->at = *layout;
    found->head = found->is_free_threaded ? FREE_THREADED_HEAD_BYTES : HEAD_BYTES;
    found->state_needs_loader =
        layout->state_is_thread_local && found->module.start != candidate->program->module.start;
    found->code_type = variable_of(candidate, "PyCode_Type");
    found->type_type = variable_of(candidate, "PyType_Type");
    static const char *const generators[] = {"PyGen_Type", "PyCoro_Type", "PyAsyncGen_Type"};
    for (size_t i = 0; i < COUNT_OF(generators); i++)
        found->suspended_types[i] =
            variable_of(candidate, layout->generator_frame ? generators[i] : "PyFrame_Type");
    if (!find_functions(found, candidate->module))
        return "it does not export the functions that heapsake needs";
    if (!take_published_offsets(candidate) || !has_expected_code_type(found))
        return "it is not laid out as that version is";
    return NULL;
}

#define CONSEQUENCE ", so its stacks have only native frames: "

bool python_recognize(const struct symbol_tables *module, const struct symbol_tables *program,
                      char refusal[PYTHON_REFUSAL_BYTES])
{
    *refusal = '\0';
    if (lookup_symbol(module, "PyPy_GetVersion"))
        stpcpy(refusal, "PyPy is not recognized" CONSEQUENCE "heapsake knows only CPython");
    const char *(*get_version)(void) = function_of(module, "Py_GetVersion");
    if (!get_version)
        return false;

    struct candidate candidate = {module, program, .python.module = module->module};
    candidate.python.is_free_threaded = lookup_symbol(module, FREE_THREADED_SYMBOL);
    if (candidate.python.is_free_threaded && environ)
        host_unset_own_pythonmalloc(environ);
    read_version(&candidate, get_version);
    const char *reason = examine(&candidate);
    if (reason) {
        char *end = text_put_number(stpcpy(refusal, "Python "), candidate.major, 10);
        end = text_put_number(stpcpy(end, "."), candidate.minor, 10);
        stpcpy(stpcpy(end, " is not recognized" CONSEQUENCE), reason);
        return false;
    }
    if (!python.is_present) {
        watch_code_objects(&candidate.python);
        size_t skipped = offsetof(struct python, module);
        memcpy((char *)&python + skipped, (char *)&candidate.python + skipped,
               sizeof python - skipped);
        python.is_present = true;
        rule_generation++; /* Another thread may have cached a stack as having no Python in it. */
    }
    return true;
}

void python_start(void)
{
    python.is_present = false;
}

void python_forget(struct span code)
{
    if (!python.is_present || !spans_overlap(code, python.module))
        return;
    python.is_present = false;
    for (size_t i = 0; i < COUNT_OF(python_epochs); i++)
        python_epochs[i] += EPOCH_STEP;
}

void python_prepare(void)
{
    if (host.has_set_pythonmalloc && lookup_first(FREE_THREADED_SYMBOL).address)
        host_unset_own_pythonmalloc(host.first_environment);
}
