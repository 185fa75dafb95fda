#include "writer/modules.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/host.h"
#include "base/proc.h"
#include "unwind/python.h"
#include "writer/jit_frames.h"
#include "writer/named_frames.h"
#include "writer/notes.h"

enum {
    BUILD_ID_MAX = 64,
    DESCRIPTION_BYTES = BUILD_ID_MAX + PATH_MAX
};

_Static_assert(DESCRIPTION_BYTES + PROC_BUFFER_BYTES <= LANE_SCRATCH_BYTES, "no room for a module");

struct module {
    struct pool_item item;
    const struct link_map *_Atomic link_map; /* set once the module is in the trace */
    uint64_t key;
    struct span span;
    bool globals_wanted;
};

static struct pool modules;

static size_t find_build_id(uintptr_t start, size_t size, size_t alignment, char *out)
{
    size_t mask = alignment == 8 ? 7 : 3;
    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(start + offset);
        size_t body = (offset + sizeof *note + note->n_namesz + mask) & ~mask;
        offset = (body + note->n_descsz + mask) & ~mask;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" && offset <= size &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0 && note->n_descsz <= BUILD_ID_MAX) {
            memcpy(out, (const char *)start + body, note->n_descsz);
            return note->n_descsz;
        }
    }
    return 0;
}

/* Finds the module's program headers. `*count` is 0 if they cannot be found. */
static const Elf64_Phdr *find_headers(const struct dl_find_object *object, size_t *count)
{
    const Elf64_Ehdr *elf = object->dlfo_map_start;
    if (!*object->dlfo_link_map->l_name) { /* The program itself: its span may be one segment. */
        *count = getauxval(AT_PHNUM);
        return (const Elf64_Phdr *)getauxval(AT_PHDR);
    }
    bool found = sys_readable((uintptr_t)elf) && memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 &&
                 elf->e_phoff + elf->e_phnum * sizeof(Elf64_Phdr) <= PAGE_BYTES_MIN;
    *count = found ? elf->e_phnum : 0;
    return (const Elf64_Phdr *)((const char *)elf + (found ? elf->e_phoff : 0));
}

static const Elf64_Phdr *find_header(const struct dl_find_object *object, unsigned type)
{
    size_t count;
    const Elf64_Phdr *headers = find_headers(object, &count);
    for (const Elf64_Phdr *header = headers; header < headers + count; header++)
        if (header->p_type == type)
            return header;
    return NULL;
}

struct span modules_relro(const struct dl_find_object *object)
{
    const Elf64_Phdr *header = find_header(object, PT_GNU_RELRO);
    if (!header)
        return (struct span){0};
    uintptr_t start = object->dlfo_link_map->l_addr + header->p_vaddr;
    return (struct span){page_down(start), page_down(start + header->p_memsz)};
}

size_t modules_thread_local_bytes(const struct dl_find_object *object)
{
    const Elf64_Phdr *header = find_header(object, PT_TLS);
    return header ? header->p_memsz : 0;
}

static size_t copy_build_id(const struct dl_find_object *object, char *out)
{
    const struct link_map *link_map = object->dlfo_link_map;
    size_t count;
    const Elf64_Phdr *headers = find_headers(object, &count);
    size_t size = 0;
    for (const Elf64_Phdr *header = headers; header < headers + count && !size; header++)
        if (header->p_type == PT_NOTE && sys_readable(link_map->l_addr + header->p_vaddr))
            size = find_build_id(link_map->l_addr + header->p_vaddr, header->p_filesz,
                                 header->p_align, out);
    return size;
}

struct path_query {
    uintptr_t address;
    char *path;
};

static void copy_path(char *out, const char *path)
{
    *(char *)mempcpy(out, path, strnlen(path, PATH_MAX - 1)) = '\0';
}

static bool take_path(const struct vma *vma, void *context)
{
    const struct path_query *query = context;
    if (!span_has(vma->span, query->address))
        return true;
    copy_path(query->path, vma->path);
    return false;
}

/* A child that has entered a chroot has no /proc, so the program's path is kept for it. */
static void remember_or_recall(char *path)
{
    static char known[PATH_MAX];
    if (*path)
        copy_path(known, path);
    else
        copy_path(path, known);
}

static struct symbol_tables tables_of(const struct dl_find_object *object)
{
    size_t count;
    const Elf64_Phdr *headers = find_headers(object, &count);
    return lookup_tables(&(struct dl_phdr_info){object->dlfo_link_map->l_addr, .dlpi_phdr = headers,
                                                .dlpi_phnum = count});
}

static NOINLINE bool is_interpreter(struct lane *lane, const struct dl_find_object *object)
{
    struct dl_find_object program;
    if (_dl_find_object((void *)getauxval(AT_PHDR), &program) != 0)
        return false;
    struct symbol_tables own = tables_of(object), of_program = tables_of(&program);
    bool is_read = python_recognize(&own, &of_program, lane->scratch);
    if (*lane->scratch)
        note_problem(lane, lane->scratch);
    return is_read;
}

static uint64_t write_module(struct lane *lane, const struct dl_find_object *object)
{
    unsigned flags = is_interpreter(lane, object) ? MODULE_INTERPRETER : 0;
    char *description = lane->scratch;
    size_t build_id_size = copy_build_id(object, description);
    char *path = description + build_id_size;
    copy_path(path, object->dlfo_link_map->l_name);
    /* A relative name may be from an earlier current folder, so ask /proc for the path. */
    if (*path != '/')
        proc_each_vma(lane->scratch + DESCRIPTION_BYTES, false, take_path,
                      &(struct path_query){(uintptr_t)object->dlfo_link_map->l_ld, path});
    if (!*object->dlfo_link_map->l_name)
        remember_or_recall(path);

    struct stat status = {0};
    if (!build_id_size)
        SYS(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    uint64_t mtime = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    size_t size = build_id_size + strlen(path);
    uint64_t key = hash_bytes(hash_number(mtime) + status.st_size, description, size) | 1;

    uintptr_t start = (uintptr_t)object->dlfo_map_start;
    flags |= (span_has(host.loader, start) ? MODULE_LOADER : 0) |
             (span_has(host.libc, start) ? MODULE_LIBC : 0) |
             (span_has(host.allocator_library, start) ? MODULE_ALLOCATOR : 0);
    NOTE(lane, NOTE_MODULE, .numbers = {key, flags, status.st_size, mtime, build_id_size},
         .bytes = description, .size = size);
    return key;
}

static struct module *find_known(const struct dl_find_object *object)
{
    POOL_EACH (struct module, known, &modules)
        if (known->link_map == object->dlfo_link_map)
            return known;
    return NULL;
}

static struct module *find_module(struct lane *lane, const struct dl_find_object *object)
{
    struct module *known = find_known(object);
    if (known)
        return known;

    struct module *module = lane_scratch(lane) ? pool_take(&modules, sizeof *module) : NULL;
    if (!module) {
        image_lose(ENOMEM);
        return NULL;
    }
    module->key = write_module(lane, object);
    module->span =
        (struct span){(uintptr_t)object->dlfo_map_start, (uintptr_t)object->dlfo_map_end};
    module->globals_wanted = false;
    module->link_map = object->dlfo_link_map;
    return module;
}

static void define_frame(uint32_t frame, const struct dl_find_object *object, uintptr_t address)
{
    struct lane *lane = lane_take(NULL);
    if (!lane)
        return;
    const struct module *module = find_module(lane, object);
    if (module)
        NOTE(lane, NOTE_FRAME,
             .numbers = {frame, module->key, address - object->dlfo_link_map->l_addr});
    lane_release(lane);
}

uint64_t modules_key(const struct dl_find_object *object)
{
    const struct module *module = find_known(object);
    struct lane *lane = module ? NULL : lane_take(NULL);
    if (lane) {
        module = find_module(lane, object);
        lane_release(lane);
    }
    return module ? module->key : 0;
}

uint64_t modules_describe_data(const struct dl_find_object *object)
{
    struct lane *lane = lane_take(NULL);
    if (!lane)
        return 0;
    struct module *module = find_module(lane, object);
    if (module && !module->globals_wanted) {
        module->globals_wanted = true;
        NOTE(lane, NOTE_GLOBALS_WANTED, .numbers = {module->key});
    }
    lane_release(lane);
    return module ? module->key : 0;
}

static void release(struct module *module)
{
    module->link_map = NULL;
    pool_release(&modules, &module->item);
}

void modules_notice_free(const void *block)
{
    /* There may be several entries: threads that raced may each have recorded the module. */
    POOL_EACH (struct module, module, &modules) {
        if (module->link_map == block) {
            python_forget(module->span);
            rules_forget(module->span);
            release(module);
        }
    }
}

void modules_start(void)
{
    POOL_EACH (struct module, module, &modules)
        release(module);
    rules_start(define_frame);
    named_frames_start();
    jit_frames_start();
    python_start();
}
