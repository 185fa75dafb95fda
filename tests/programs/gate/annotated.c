/* Talks to LeakSanitizer or, with OWN_API, says the same through heapsake.h. The argument names a
 * case. It is also built with the real LeakSanitizer, whose verdicts must be ours. */
#include <heapsake.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sanitizer/lsan_interface.h>

#ifdef OWN_API
#define __lsan_ignore_object heapsake_ignore
#define __lsan_disable heapsake_ignore_begin
#define __lsan_enable heapsake_ignore_end
#define __lsan_register_root_region heapsake_root_region_add
#define __lsan_unregister_root_region heapsake_root_region_remove
#endif

#define APART __attribute__((noinline))

static void *volatile kept;
static const char *wanted = "";

const char *__lsan_default_suppressions(void)
{
    return strcmp(wanted, "bad_suppressions") == 0 ? "race:vendor_init\n"
                                                   : "# The vendor's own.\nleak:vendor_init";
}

int __lsan_is_turned_off(void)
{
    return strcmp(wanted, "turned_off") == 0;
}

/* A block of 64 bytes that holds one of 1,000. */
static APART void **pair(void)
{
    void **head = calloc(1, 64);
    *head = malloc(1000);
    return head;
}

static APART void lose(size_t size)
{
    kept = malloc(size);
    kept = NULL;
}

static APART void vendor_init(void)
{
    lose(300);
}

static APART void clear_stack(void)
{
    volatile char junk[16384];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 0;
}

static void *lose_in_thread(void *unused)
{
    lose(7);
    clear_stack();
    return unused;
}

static APART void ignored(void)
{
    __lsan_ignore_object((char *)pair() + 20);
    __lsan_ignore_object(NULL);
    __lsan_ignore_object(&wanted);
}

static APART void ignored_and_held(void)
{
    __lsan_ignore_object(kept = pair());
}

static APART void ignored_then_resized(void)
{
    void *block = malloc(10);
    __lsan_ignore_object(block);
    kept = realloc(block, 500000);
    kept = NULL;
}

static APART void address_reused(void)
{
    void *block = malloc(10);
    __lsan_ignore_object(block);
    free(block);
    lose(10);
}

static APART void disabled(void)
{
    __lsan_disable();
    __lsan_disable();
    __lsan_enable();
    void **head = calloc(1, 64);
    __lsan_enable();
    *head = malloc(1000);
    lose(5);
}

static APART void disabled_in_another_thread(void)
{
    pthread_t thread;
    __lsan_disable();
    pthread_create(&thread, NULL, lose_in_thread, NULL);
    pthread_join(thread, NULL);
    __lsan_enable();
}

static APART void region_in_a_mapping(void)
{
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    __lsan_register_root_region(page, 4096);
    page[100] = pair();
}

/* The block is lost itself, and the region is its first word. */
static APART void **make_region(void)
{
    void **block = calloc(2, sizeof *block);
    block[0] = pair();
    block[1] = malloc(9);
    __lsan_register_root_region(block, sizeof *block);
    return block;
}

static APART void region_in_a_block(void)
{
    make_region();
}

static APART void region_withdrawn(void)
{
    __lsan_unregister_root_region(make_region(), sizeof(void *));
}

static APART void lost_after_the_check(void)
{
    kept = pair();
    __lsan_do_leak_check();
    kept = NULL;
    clear_stack();
    __lsan_do_leak_check();
}

static APART void lost_before_the_check(void)
{
    lose(11);
    clear_stack();
    __lsan_do_leak_check();
    heapsake_phase_begin("later");
    lose(22);
    heapsake_phase_end();
}

static APART void recoverable(void)
{
    printf("%d\n", __lsan_do_recoverable_leak_check());
    lose(33);
}

static APART void in_a_child(void)
{
    __lsan_disable();
    if (fork() == 0) {
        lose(44);
        __lsan_enable();
        lose(55);
        vendor_init();
        clear_stack();
        exit(0);
    }
    __lsan_enable();
    wait(NULL);
}

static APART void unbalanced(void)
{
    __lsan_enable();
    __lsan_unregister_root_region(&wanted, 8);
}

static APART void turned_off(void)
{
    lose(66);
}

#define CASE(name) \
    { \
#name, name \
    }

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(ignored),
                 CASE(ignored_and_held),
                 CASE(ignored_then_resized),
                 CASE(address_reused),
                 CASE(disabled),
                 CASE(disabled_in_another_thread),
                 CASE(region_in_a_mapping),
                 CASE(region_in_a_block),
                 CASE(region_withdrawn),
                 CASE(lost_after_the_check),
                 CASE(lost_before_the_check),
                 CASE(recoverable),
                 CASE(in_a_child),
                 CASE(unbalanced),
                 CASE(turned_off),
                 CASE(vendor_init),
                 {"bad_suppressions", vendor_init}};
    wanted = arguments[count - 1];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, wanted) == 0)
            cases[i].run();
    clear_stack();
}
