#include "unwind/guess.h"

#include "code.h"
#include "unwind/cfi.h"
#include "unwind/executable.h"

enum {
    FRAME_BYTES_MAX = 1 << 20,
    FUNCTION_BYTES_MAX = 1 << 20,
    SEARCH_BYTES_MAX = 8 << 10,
    EPILOGUE_WORDS_MAX = UINT8_MAX
};

static struct cache sites;
static code_namer *name_code;

void guesses_start(code_namer *name)
{
    name_code = name;
    cache_reset(&sites);
    executable_start();
}

static bool is_on_same_page(uintptr_t a, uintptr_t b)
{
    return (a ^ b) < PAGE_BYTES_MIN;
}

/* What cannot be read stays zero. False if that is the byte before `address` itself. */
static bool copy_code(uintptr_t address, struct code_window *window)
{
    uintptr_t known = address - 1, start = address - CODE_BYTES_BEFORE;
    uintptr_t end = address + CODE_BYTES_AFTER, page = known & -(uintptr_t)PAGE_BYTES_MIN;
    *window = (struct code_window){0};
    if (!sys_readable(page))
        return false;
    if (!is_on_same_page(start, known) && !sys_readable(page - WORD))
        start = page;
    if (!is_on_same_page(end - 1, known) && !sys_readable(page + PAGE_BYTES_MIN))
        end = page + PAGE_BYTES_MIN;
    memcpy(window->bytes + CODE_BYTES_BEFORE - (address - start), (void *)start, end - start);
    return true;
}

/* The start of the function that has this address, or 0 if no unwind table covers it. */
static NOINLINE uintptr_t function_in_table(uintptr_t address)
{
    struct dl_find_object module;
    struct cfi cfi;
    return _dl_find_object((void *)address, &module) == 0 &&
                   cfi_find(module.dlfo_eh_frame, address, &cfi)
               ? cfi.function
               : 0;
}

/* The function that is called just before a return address, if that call is direct and a table
 * covers the function. Else 0. */
static uintptr_t callee_in_table(uintptr_t address)
{
    struct code_window window;
    intptr_t distance;
    return copy_code(address, &window) &&
                   code_follows_direct_call(window.bytes + CODE_BYTES_BEFORE, &distance)
               ? function_in_table(address + distance)
               : 0;
}

static bool sets_frame_pointer(uintptr_t function)
{
    struct code_window window;
    return function && copy_code(function, &window) &&
           code_sets_frame_pointer(window.bytes + CODE_BYTES_BEFORE);
}

/* Zero if the address cannot be read. */
static NOINLINE union return_site read_site(uintptr_t address, uint32_t generation, bool is_guessed)
{
    struct code_window window;
    if (!copy_code(address, &window))
        return (union return_site){0};
    const uint8_t *code = window.bytes + CODE_BYTES_BEFORE;
    struct dl_find_object module;
    intptr_t distance;
    bool direct = code_follows_direct_call(code, &distance);
    union return_site site = {
        .generation = generation,
        .generated = _dl_find_object((void *)(address - 1), &module) != 0,
        .is_code = direct || code_follows_indirect_call(code),
        .callee_has_table = direct && sets_frame_pointer(function_in_table(address + distance)),
    };
    /* Data can look like a call. And a JIT may push a return address with no call, as Java does. */
    if (is_guessed && (site.generated || (site.is_code && !function_in_table(address - 1))))
        site.is_code = is_executable(address - 1, site.is_code);
    struct epilogue epilogue;
    if (code_is_epilogue(code, &epilogue) && epilogue.words <= EPILOGUE_WORDS_MAX) {
        site.restores_bp = epilogue.restores_bp;
        site.words = epilogue.words;
        site.pc_word = epilogue.pc_word;
        site.bp_word = epilogue.bp_word;
    }
    return site;
}

/* Finds the site of the guess's call and, for generated code, its frame. */
static void examine(struct guess *guess, bool is_guessed)
{
    uintptr_t address = arch_code_address(guess->call.pc);
    uint32_t generation = atomic_load_explicit(&rule_generation, memory_order_acquire);
    const union return_site known = {address ? cache_get(&sites, address) : 0};
    bool holds = known.packed &&
                 known.generation == (union return_site){.generation = generation}.generation;
    union return_site site = holds ? known : read_site(address, generation, is_guessed);
    if (site.generated) {
        struct generated_code code = name_code(address - 1, site.is_code, guess->walk);
        if (holds && site.edition != (union return_site){.edition = code.edition}.edition)
            site = read_site(address, generation, is_guessed);
        site.edition = code.edition;
        site.is_code = code.frame != 0;
        guess->rule = (union rule){.kind = RULE_UNKNOWN, .frame = code.frame};
    }
    /* Junk is not kept, since there is no end to it. */
    if (site.is_code && site.packed != known.packed)
        cache_put(&sites, address, site.packed);
    guess->site = site;
}

struct guess guess_start(struct call call, union rule rule, struct walk_state *walk)
{
    struct guess guess = {call, rule, .sp_is_exact = true, .walk = walk};
    examine(&guess, false);
    return guess;
}

/* libc keeps a thread's descriptor at the top of its stack. */
static bool may_be_in_frame(uintptr_t sp, uintptr_t address)
{
    return address % WORD == 0 && address - sp < FRAME_BYTES_MAX &&
           !span_has((struct span){sp, address + 2 * WORD}, arch_thread_pointer());
}

/* A stack_reader would not do: junk may lead to a page that it remembers and that is now gone.
 * `*known` is an address that this step has shown to be readable. */
static bool read_word(uintptr_t *known, uintptr_t address, uintptr_t *word)
{
    if (address % WORD || (!is_on_same_page(*known, address) && !sys_readable(address)))
        return false;
    *known = address;
    *word = *(const uintptr_t *)address;
    return true;
}

/* False if the frame pointer cannot be this frame's. */
static bool choose_rule(const struct guess *guess, union rule *rule)
{
    union return_site site = guess->site;
    const struct call *call = &guess->call;
    *rule = (union rule){.kind = RULE_BP, .bp_place = BP_FROM_CFA, .frame = guess->rule.frame};
    if (!site.words || !guess->sp_is_exact)
        return may_be_in_frame(call->sp, call->bp) && rule_pack(rule, 2 * WORD, -WORD, -2 * WORD);

    intptr_t bytes = (intptr_t)site.words * WORD, pc = (intptr_t)site.pc_word * WORD - bytes;
    if (!site.restores_bp) {
        *rule = (union rule){.kind = RULE_SP, .frame = guess->rule.frame};
        return rule_pack(rule, bytes, pc, pc);
    }
    /* Where the epilogue and the frame pointer disagree, there is no telling which to trust. */
    intptr_t bp = (intptr_t)site.bp_word * WORD;
    return call->bp == call->sp + bp && rule_pack(rule, bytes - bp, pc, bp - bytes);
}

/* Finds the stack pointer of a frame that has a table, from the place where that table says the
 * frame pointer is saved: it is where the frame pointer points, in a function that keeps one. */
static bool find_sp(struct guess *guess)
{
    union rule rule = guess->rule;
    struct call *call = &guess->call;
    if (rule.kind == RULE_BP || rule.kind == RULE_OUTERMOST)
        return true; /* Neither needs it. */
    if (rule.kind != RULE_SP || rule.bp_place != BP_FROM_CFA ||
        rule_pc_offset(rule) != rule_bp_offset(rule) + WORD)
        return false;
    uintptr_t sp = call->bp - rule_bp_offset(rule) - (intptr_t)rule.cfa_words * WORD;
    uintptr_t known = call->sp - WORD;
    struct guess caller = {.walk = guess->walk};
    if (!may_be_in_frame(call->sp, sp) || !read_word(&known, call->bp + WORD, &caller.call.pc))
        return false;
    examine(&caller, true);
    call->sp = sp;
    guess->walk->reusable = false; /* No check covers this. */
    return caller.site.is_code;
}

/* Code with no frame pointer of its own, as CPython's JIT makes, leaves its caller's. The guess has
 * then gone past that caller, which is known by the call that started it. This steps from `inner`
 * to it instead, by the outermost return address into it: stale ones lie further in. */
static bool step_to_owner(struct guess *guess, struct call inner, union rule *taken)
{
    uintptr_t owner = callee_in_table(arch_code_address(guess->call.pc)), known = inner.sp - WORD,
              pc;
    for (uintptr_t slot = inner.bp - WORD;
         slot >= inner.sp && inner.bp - slot < SEARCH_BYTES_MAX && read_word(&known, slot, &pc);
         slot -= WORD) {
        uintptr_t address = arch_code_address(pc);
        if (address - owner >= FUNCTION_BYTES_MAX || function_in_table(address - 1) != owner)
            continue;
        guess->call = (struct call){pc, slot + WORD, inner.bp};
        examine(guess, true);
        *taken = (union rule){.kind = RULE_SP, .frame = taken->frame};
        return guess->site.is_code && !callee_in_table(address) &&
               rule_pack(taken, (intptr_t)(slot + WORD - inner.sp), -WORD, -WORD);
    }
    return false;
}

enum guess_step guess_step(struct guess *guess, union rule *taken)
{
    struct call *call = &guess->call, inner = *call;
    if (!guess->site.is_code || !choose_rule(guess, taken))
        return GUESS_REFUSED;
    bool by_epilogue = guess->site.words && guess->sp_is_exact;
    uintptr_t known = call->sp - WORD;
    call->sp = (taken->kind == RULE_SP ? call->sp : call->bp) + (intptr_t)taken->cfa_words * WORD;
    if ((taken->bp_place && !read_word(&known, call->sp + rule_bp_offset(*taken), &call->bp)) ||
        !read_word(&known, call->sp + rule_pc_offset(*taken), &call->pc))
        return GUESS_LOST;
    guess->sp_is_exact = by_epilogue || FRAME_RECORD_ENDS_FRAME;

    examine(guess, true);
    if (!guess->site.is_code ||
        (guess->site.callee_has_table && !by_epilogue && !step_to_owner(guess, inner, taken)))
        return GUESS_LOST;
    if (!guess->site.generated)
        guess->rule = rule_for(arch_code_address(call->pc) - 1);
    if (guess->rule.kind == RULE_UNKNOWN)
        return GUESS_MOVED;
    return guess->sp_is_exact || find_sp(guess) ? GUESS_LANDED : GUESS_LOST;
}
