#include "base/host.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "base/glibc.h"
#include "base/lookup.h"
#include "base/output.h"
#include "base/proc.h"
#include "base/text.h"
#include "format/spool.h"

enum {
    ENTRY_BYTES = 64 /* _start calls libc within so many */
};

struct host host;

void host_find_modules(void)
{
    struct definition allocator = lookup_next("malloc");
    host.shim = lookup_in((uintptr_t)host_discover, "malloc").module;
    host.loader = lookup_first("__tls_get_addr").module;
    host.libc = lookup_first("gnu_get_libc_version").module;
    host.entry = (struct span){getauxval(AT_ENTRY), getauxval(AT_ENTRY) + ENTRY_BYTES};
    host.allocator = allocator.module;
    host.allocator_path = allocator.module_path;
    host.allocator_is_libc = allocator.module.start == host.libc.start;
    host.allocator_library = host.allocator_is_libc ? (struct span){0} : allocator.module;
    /* Only libc and libc_malloc_debug.so define this. */
    host.heap_is_glibcs = lookup_in(allocator.module.start, "mcheck_check_all").address;
    host.namespaces = lookup_namespaces();
    host.first_namespace_count = host_count_namespaces();
    host.malloc_bypassed = !host.attached && lookup_first("malloc").module.start != host.shim.start;

    uintptr_t pointer = arch_thread_pointer();
    if (!host.allocator_is_libc && allocator.module_tls.start)
        host.allocator_tls =
            (struct span){allocator.module_tls.start - pointer, allocator.module_tls.end - pointer};
    host.initial_stack = *(uintptr_t *)lookup_first("__libc_stack_end").address;
    glibc_discover_threads();
}

void host_notice_thread(uint32_t tid, uintptr_t pointer)
{
    if (!host.first_thread && tid == SYS(SYS_getpid))
        host.first_thread = pointer;
}

size_t host_count_namespaces(void)
{
    size_t count = 0;
    for (const struct r_debug_extended *each = host.namespaces; each; count++)
        each = each->base.r_version >= 2 ? each->r_next : NULL;
    return count;
}

static char **find_variable(char **environment, const char *name)
{
    size_t length = strlen(name);
    for (; *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return environment;
    return NULL;
}

/* Null if the variable is unset or empty. */
static const char *variable_value(char **environment, const char *name)
{
    char **entry = find_variable(environment, name);
    const char *value = entry ? *entry + strlen(name) + 1 : "";
    return *value ? value : NULL;
}

static bool is_switched_on(char **environment, const char *name)
{
    const char *value = variable_value(environment, name);
    return value && strcmp(value, "0") != 0;
}

/* 0 if the variable is unset. Also if it is not a whole number up to `most`, which sets `*bad`. */
static uint64_t number_value(char **environment, const char *name, uint64_t most, bool *bad)
{
    const char *text = variable_value(environment, name) ?: "";
    uint64_t number = text_get_number(&text, 10);
    if (!*text && number <= most)
        return number;
    *bad = true;
    return 0;
}

static enum stamp_clock choose_clock(const char *choice)
{
    if (choice)
        return strcmp(choice, "cycles") == 0 ? STAMP_CYCLES : STAMP_MONOTONIC;
    char source[32];
    proc_read(CLOCK_SOURCE_FILE, source, sizeof source);
    return strcmp(source, CLOCK_SOURCE_CYCLES) == 0 ? STAMP_CYCLES : STAMP_MONOTONIC;
}

void host_read_options(char **environment)
{
    host.output = output_find(find_variable(environment, VARIABLE_OUTPUT), environment,
                              variable_value(environment, VARIABLE_RECORDER));
    host.sentinels = variable_value(environment, VARIABLE_SENTINELS);
    host.owner_rules = variable_value(environment, VARIABLE_OWNER_OF);
    host.unaligned_pointers = is_switched_on(environment, VARIABLE_UNALIGNED_POINTERS);
    host.checkpoint_growth_percent = number_value(environment, VARIABLE_CHECKPOINT_GROWTH,
                                                  GROWTH_PERCENT_MAX, &host.bad_checkpoint_number);
    host.checkpoint_above_bytes = number_value(environment, VARIABLE_CHECKPOINT_ABOVE, INT64_MAX,
                                               &host.bad_checkpoint_number);
    host.checkpoint_after_main = is_switched_on(environment, VARIABLE_CHECKPOINT_MAIN);
    host.checkpoint_auto = is_switched_on(environment, VARIABLE_CHECKPOINT_AUTO);
    host.scan = host.sentinels || host.unaligned_pointers || host.checkpoint_growth_percent ||
                host.checkpoint_above_bytes || host.checkpoint_after_main || host.checkpoint_auto ||
                is_switched_on(environment, VARIABLE_SCAN);
    host.sample_bytes =
        number_value(environment, VARIABLE_SAMPLE, SAMPLE_BYTES_MAX, &host.bad_sample);
    host.no_stacks = is_switched_on(environment, VARIABLE_NO_STACKS);
    host.has_set_pythonmalloc = is_switched_on(environment, VARIABLE_SET_PYTHONMALLOC);
    host.cache_is_tuned = strstr(variable_value(environment, "GLIBC_TUNABLES") ?: "", "tcache");
    const char *filters = variable_value(environment, VARIABLE_FILTERS) ?: "";
    host.recorders_filters = text_get_number(&filters, 10);
    const char *ticket = variable_value(environment, VARIABLE_RECORDER);
    host.recorded = ticket;
    host.capped = ticket && is_switched_on(environment, VARIABLE_CAPPED);
    if (ticket && strlen(ticket) == sizeof host.broker)
        memcpy(&host.broker, ticket, sizeof host.broker);
    clock_start(choose_clock(variable_value(environment, VARIABLE_CLOCK)),
                lookup_in(host.libc.start, "clock_gettime").address);
}

void host_unset_own_pythonmalloc(char **environment)
{
    static char unset[] = "PYTHONMALLOC=";
    char **entry = host.has_set_pythonmalloc ? find_variable(environment, "PYTHONMALLOC") : NULL;
    if (entry && strcmp(*entry, "PYTHONMALLOC=malloc") == 0)
        *entry = unset;
}

void host_discover(void)
{
    host.attached = lookup_shim_is_late();
    if (host.attached)
        return;
    host_find_modules();
    host.first_thread = arch_thread_pointer();
    /* This can run before libc has set `environ`, so read what the kernel put on the stack. */
    host.arguments = (char **)host.initial_stack + 1;
    host.first_environment = host.arguments + *(long *)host.initial_stack + 1;
    host_read_options(host.first_environment);
}
