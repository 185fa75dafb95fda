#include "attach/target_code.h"

#include "base/text.h"

enum {
    HEADERS_MAX = 64,
    IMAGE_BYTES_MAX = 1 << 30,
    FRAMES_MAX = 1 << 14
};

static bool has_address(const Elf64_Phdr *segment, const Elf64_Phdr *other)
{
    return other->p_vaddr - segment->p_vaddr < segment->p_filesz;
}

/* The first segment has the symbols. Code and variables are left out, since they can be large. */
static bool is_needed(const Elf64_Phdr *segment, const Elf64_Phdr *headers, size_t count)
{
    bool needed =
        segment->p_type == PT_DYNAMIC || (segment->p_type == PT_LOAD && !segment->p_offset);
    for (const Elf64_Phdr *other = headers; other < headers + count; other++)
        needed |= segment->p_type == PT_LOAD && other->p_type == PT_GNU_EH_FRAME &&
                  has_address(segment, other);
    return needed && segment->p_offset < IMAGE_BYTES_MAX && segment->p_filesz < IMAGE_BYTES_MAX;
}

static Elf *read_image(const struct target *target, struct target_module *module)
{
    Elf64_Ehdr file;
    Elf64_Phdr headers[HEADERS_MAX];
    if (!target_read(target, module->start, &file, sizeof file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_phnum > HEADERS_MAX ||
        !target_read(target, module->start + file.e_phoff, headers, file.e_phnum * sizeof *headers))
        return NULL;
    uint64_t size = sizeof file, bias = 0;
    for (const Elf64_Phdr *header = headers; header < headers + file.e_phnum; header++) {
        if (header->p_type == PT_LOAD && !header->p_offset)
            bias = module->start - header->p_vaddr;
        if (is_needed(header, headers, file.e_phnum))
            raise_to(&size, header->p_offset + header->p_filesz);
    }
    module->image = allocate(size, 1);
    for (const Elf64_Phdr *header = headers; header < headers + file.e_phnum; header++)
        if (is_needed(header, headers, file.e_phnum))
            target_read(target, bias + header->p_vaddr, module->image + header->p_offset,
                        header->p_filesz);
    file.e_shoff = file.e_shnum = file.e_shstrndx = 0; /* Sections are not loaded. */
    memcpy(module->image, &file, sizeof file);
    return elf_memory(module->image, size);
}

static struct target_module *module_at(const struct target_code *code, uint64_t address)
{
    struct target_module *module = array_last_at_most(&code->modules, start, address);
    return module && address < module->end ? module : NULL;
}

static int find_elf(Dwfl_Module *handle, void **context, const char *name, Dwarf_Addr start,
                    char **path, Elf **elf)
{
    (void)handle;
    (void)name;
    (void)path;
    const struct target_code *code = *context;
    *elf = read_image(code->target, module_at(code, start));
    return -1;
}

/* libdw's own function would look on this machine's disk, and perhaps ask a server. */
static int find_no_debug_info(Dwfl_Module *handle, void **context, const char *name,
                              Dwarf_Addr start, const char *path, const char *link, GElf_Word crc,
                              char **found)
{
    (void)handle, (void)context, (void)name, (void)start, (void)path, (void)link, (void)crc;
    (void)found;
    return -1;
}

static pid_t next_thread(Dwfl *session, void *code, void **thread)
{
    (void)session;
    bool is_first = !*thread;
    *thread = code;
    return is_first;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)session;
    return target_read(((struct target_code *)context)->target, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct target_code *code = context;
    const uint64_t *registers = code->registers;
    return code->knows_all_registers
               ? dwfl_thread_state_registers(thread, 0, DWARF_REGISTERS, registers)
               : dwfl_thread_state_registers(thread, DWARF_SP, 1, &registers[DWARF_SP]) &&
                     dwfl_thread_state_registers(thread, DWARF_PC, 1, &registers[DWARF_PC]);
}

static enum module_role role_by_place(const struct target_module *module, uint64_t program,
                                      uint64_t loader)
{
    const char *name = basename(module->path);
    /* A program that was started by running the loader has no AT_BASE. */
    if (module->start == loader || starts_with(name, "ld-linux-x86-64.so"))
        return ROLE_LOADER;
    if (module->start <= program && program < module->end)
        return ROLE_PROGRAM;
    if (starts_with(name, "libc.so.6") || starts_with(name, "libc-2."))
        return ROLE_LIBC;
    return strstr(name, "libheapsake.so") ? ROLE_SHIM : ROLE_OTHER;
}

/* A module is a file's mappings from its offset 0 on, if one of them is code. */
static void list_modules(struct target_code *code)
{
    const struct target *target = code->target;
    uint64_t program = target_auxiliary(target, AT_PHDR),
             loader = target_auxiliary(target, AT_BASE);
    const struct target_mapping *end = target->mappings.items + target->mappings.count;
    for (const struct target_mapping *first = target->mappings.items, *next; first < end;
         first = next) {
        struct target_module module = {first->start, first->end, .path = first->path};
        bool has_code = first->executable;
        for (next = first + 1; next < end && first->inode && next->inode == first->inode &&
                               (next->offset || !has_code);
             next++) {
            module.end = next->end;
            has_code |= next->executable;
        }
        module.role = role_by_place(&module, program, loader);
        if (has_code && first->inode && !first->offset)
            array_push(&code->modules, module);
    }
}

void target_code_open(struct target_code *code, const struct target *target)
{
    static const Dwfl_Callbacks files = {find_elf, .find_debuginfo = find_no_debug_info};
    static const Dwfl_Thread_Callbacks threads = {next_thread, .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    elf_version(EV_CURRENT);
    *code = (struct target_code){target, .session = must_exist(dwfl_begin(&files))};
    list_modules(code);
    ARRAY_EACH (module, &code->modules) {
        module->handle =
            must_exist(dwfl_report_module(code->session, module->path, module->start, module->end));
        void **context;
        dwfl_module_info(module->handle, &context, NULL, NULL, NULL, NULL, NULL, NULL);
        *context = code;
    }
    dwfl_report_end(code->session, NULL, NULL);
    const struct target_module *libc = target_code_module(code, ROLE_LIBC);
    Elf *machine = libc ? dwfl_module_getelf(libc->handle, &(GElf_Addr){0}) : NULL;
    code->can_unwind =
        machine && dwfl_attach_state(code->session, machine, target->pid, &threads, code);
}

void target_code_close(struct target_code *code)
{
    dwfl_end(code->session);
    ARRAY_EACH (module, &code->modules)
        free(module->image);
    array_free(&code->modules);
}

/* Of two copies of libc, the program's own was loaded first, and so lies higher. */
const struct target_module *target_code_module(const struct target_code *code,
                                               enum module_role role)
{
    const struct target_module *found = NULL;
    ARRAY_EACH (module, &code->modules)
        found = module->role == role ? module : found;
    return found;
}

uint64_t target_code_export(const struct target_module *module, const char *name)
{
    for (int i = dwfl_module_getsymtab(module->handle); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *own =
            dwfl_module_getsym_info(module->handle, i, &symbol, &address, NULL, NULL, NULL);
        if (own && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            strcmp(own, name) == 0)
            return address;
    }
    return 0;
}

struct walk {
    struct target_code *code;
    role_list *roles;
};

static int take_frame(Dwfl_Frame *frame, void *context)
{
    const struct walk *walk = context;
    Dwarf_Addr pc;
    bool is_interrupted;
    struct target_module *module = dwfl_frame_pc(frame, &pc, &is_interrupted)
                                       ? module_at(walk->code, pc - !is_interrupted)
                                       : NULL;
    if (!module || walk->roles->count == FRAMES_MAX)
        return DWARF_CB_ABORT;
    if (!module->examined && module->role == ROLE_OTHER && target_code_export(module, "malloc"))
        module->role = ROLE_ALLOCATOR;
    module->examined = true;
    array_push(walk->roles, module->role);
    return DWARF_CB_OK;
}

bool target_code_unwind(struct target_code *code, const uint64_t registers[DWARF_REGISTERS],
                        bool all, role_list *roles)
{
    roles->count = 0;
    code->registers = registers;
    code->knows_all_registers = all;
    /* next_thread gives the one thread the id 1. */
    return code->can_unwind &&
           dwfl_getthread_frames(code->session, 1, take_frame, &(struct walk){code, roles}) == 0;
}
