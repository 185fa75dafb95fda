/* Steps through code that has no unwind table: a JIT's, or a module's that was built without one. A
 * frame is left by its frame pointer, or by the few instructions that end its function. Either may
 * mislead, so the frames count only if each returns into code, and the last to just after a call in
 * code that has a table. Nothing here allocates from the program's heap, or touches errno. */
#pragma once

#include "unwind/rule.h"

/* What the guesses of one walk share. */
struct walk_state {
    bool reusable;   /* the walk depends only on its checks, and on rule_generation */
    bool names_read; /* the names of generated code have been brought up to date */
};

struct generated_code {
    uint32_t frame;   /* 0 if the address is not known to be code */
    uint32_t edition; /* differs once other code is known to have taken the address */
};

/* Names an address that is in no module. `is_code` if that much is known. */
typedef struct generated_code code_namer(uintptr_t address, bool is_code, struct walk_state *walk);

/* Starts afresh, as in a new process image. */
void guesses_start(code_namer *name);

/* What the code around a return address says. */
union return_site {
    uint64_t packed;
    struct {
        uint64_t generation : 22, edition : 14; /* for which it holds */
        uint64_t generated : 1;
        uint64_t is_code : 1;
        uint64_t callee_has_table : 1; /* it calls a function with a table and a frame pointer */
        uint64_t restores_bp : 1, words : 8, pc_word : 8, bp_word : 8; /* its epilogue, or 0 */
    };
};

struct guess {
    struct call call;
    union rule rule; /* of that call */
    union return_site site;
    bool sp_is_exact; /* else call.sp is only a lower bound */
    struct walk_state *walk;
};

/* Starts at a frame whose rule is RULE_UNKNOWN. Gives `rule` a frame if it is generated code. */
struct guess guess_start(struct call call, union rule rule, struct walk_state *walk);

enum guess_step {
    GUESS_MOVED,  /* to another frame with no table */
    GUESS_LANDED, /* in a frame that has one */
    GUESS_LOST,
    GUESS_REFUSED, /* as lost, but the call alone decided that: nothing on the stack was read */
};

/* Moves to the caller. Unless that fails, `*taken` is an ordinary rule for the frame just left. */
enum guess_step guess_step(struct guess *guess, union rule *taken);
