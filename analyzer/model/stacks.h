/* The modules, frames and stacks of a whole run. Each process image numbers its own. Here equal
 * ones are merged, and so are two calls on the same source line. */
#pragma once

#include "base/names.h"
#include "format/record.h"
#include "symbols/symbol_file.h"

#define UNKNOWN_NAME "(unknown)"

/* How the files of Python's machinery for `import` begin. */
#define IMPORT_FILES "<frozen importlib."

/* Stands for a stack that the trace does not define. Its one frame has that name. */
enum {
    STACK_UNKNOWN = STACK_FIRST
};

typedef ARRAY(struct global_symbol) global_symbols;

struct module {
    const char *path, *name; /* null if its description is lost */
    const char *build_id;    /* in hexadecimal */
    unsigned flags;          /* module_flags */
    global_symbols globals;  /* in order of address */
};

struct frame {
    uint32_t module;
    uint32_t first_location, location_count;
    uint64_t address;
};

typedef ARRAY(const char *) alias_list;

struct stack_node {
    uint32_t parent;
    uint32_t frame : 29;
    uint32_t has_python : 1; /* in this frame, or further out */
    uint32_t has_script : 1; /* likewise: Python, or a JIT's code with a source file */
    uint32_t has_import : 1; /* likewise: a frame of Python's machinery for `import` */
    uint32_t first_child;    /* most have no other; only the others are in `node_by_pair` */
};

/* Other ways to write a function's name, for stack_pattern.h. */
struct function_spellings {
    const char *own;     /* the full name, from the end of its return type */
    const char *shorter; /* as short_function_name has it */
};

/* The frames at the start of a stack that user_frame.h can pass over. */
struct frame_run {
    uint32_t caller; /* the rest of the stack */
    uint32_t functions;
    uint8_t least_better; /* they have only lower roles than this; 0 if it is not worked out */
};

typedef ARRAY(struct frame_run) frame_runs; /* by stack */

/* What has been worked out by parsing names. It may grow while the stacks are const. */
struct name_cache {
    ARRAY(uint8_t) role_by_location, role_by_module; /* an enum code_role, or 0 */
    ARRAY(struct function_spellings) spellings;
    struct map spellings_by_name;
    frame_runs runs;
};

struct stacks {
    struct names *names;
    ARRAY(struct module) modules; /* the first stands for an unknown one, as does the first frame */
    ARRAY(struct frame) frames;
    ARRAY(struct source_location) locations;
    ARRAY(struct stack_node) nodes; /* STACK_EMPTY and STACK_TRUNCATED come first */
    struct map module_by_key, frame_by_address, frame_by_source, node_by_pair;
    /* By frame, the linker's names for its function. Only a run that scans has them. */
    ARRAY(alias_list) aliases;
    struct map aliases_by_frame;
    struct name_cache *name_cache;
    bool has_python, has_jit; /* in any stack */
};

void stacks_init(struct stacks *stacks, struct names *names);
void stacks_free(struct stacks *stacks);

uint32_t stacks_module(struct stacks *stacks, uint64_t key);
uint32_t stacks_frame(struct stacks *stacks, uint64_t module_key, uint64_t address);
uint32_t stacks_push(struct stacks *stacks, uint32_t parent, uint32_t frame);
/* What that would give, if the stack is there already; else 0. */
uint32_t stacks_find(const struct stacks *stacks, uint32_t parent, uint32_t frame);

void stacks_add_module(struct stacks *stacks, const struct note *note);
/* Returns how many functions it adds. */
uint32_t stacks_add_symbol(struct stacks *stacks, const struct note *entry);
void stacks_add_global(struct stacks *stacks, const struct note *entry);
void stacks_add_aliases(struct stacks *stacks, const struct note *entry);

/* Mangled. It may be empty if the function's one name is the one that the frame has. */
const alias_list *frame_aliases(const struct stacks *stacks, uint32_t frame);

/* The variable that covers one of a module's own addresses, or null. */
const struct global_symbol *module_global_at(const struct module *module, uint64_t address);

/* For export formats that cannot hold an empty stack. */
static inline uint32_t stack_or_unknown(uint32_t stack)
{
    return stack < STACK_FIRST ? STACK_UNKNOWN : stack;
}

/* The module that made the call at the top of a stack. */
const struct module *stack_caller(const struct stacks *stacks, uint32_t stack);

/* One function of a stack, inlined or not. What is unknown is null or 0. */
struct source_frame {
    struct source_location location;
    const struct module *module;
    uint64_t address;
    bool inlined;
};

static inline bool frame_is_python(const struct source_frame *frame)
{
    return frame->module->flags & MODULE_PYTHON;
}

/* Whether it is Python's, or a JIT's whose source file is known. */
static inline bool frame_is_script(const struct source_frame *frame)
{
    return frame->module->flags & MODULE_WITHOUT_FILE && frame->location.file;
}

bool frame_is_import(const struct source_frame *frame);

/* The function that a frame is in, or else module+offset. It is the caller's to free. */
char *frame_name(const struct source_frame *frame);

/* A frame that has no name is its own one function. */
static inline uint32_t frame_function_count(const struct frame *frame)
{
    return frame->location_count ?: 1;
}

/* Counted from the innermost. */
struct source_frame frame_function(const struct stacks *stacks, const struct frame *frame,
                                   uint32_t index);

struct stack_cursor {
    const struct stacks *stacks;
    uint32_t stack, location; /* once it has run out, `stack` tells whether it was truncated */
};

/* Moves past a function, which there must be. Returns whether it was inlined into the next. */
static inline bool stack_step(struct stack_cursor *cursor)
{
    const struct stack_node *node = &cursor->stacks->nodes.items[cursor->stack];
    bool inlined = cursor->location + 1 < cursor->stacks->frames.items[node->frame].location_count;
    cursor->location = inlined ? cursor->location + 1 : 0;
    cursor->stack = inlined ? cursor->stack : node->parent;
    return inlined;
}

/* From the caller of the allocator outwards. */
bool stack_next(struct stack_cursor *cursor, struct source_frame *frame);
