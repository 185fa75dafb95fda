/* Finds candidates for scan/search.c, 16 positions at a time, with NEON's table lookups. */
#include <arm_neon.h>

#include "scan/search.h"

enum {
    BITS_PER_PLACE = 4
};

bool search_has_vectors(void)
{
    return true;
}

static ALWAYS_INLINE uint8x16_t groups_of(const struct search *search, const uint8_t *bytes, int i)
{
    uint8x16_t data = vld1q_u8(bytes + i);
    return vandq_u8(vqtbl1q_u8(vld1q_u8(search->low[i]), vandq_u8(data, vdupq_n_u8(15))),
                    vqtbl1q_u8(vld1q_u8(search->high[i]), vshrq_n_u8(data, 4)));
}

/* Advances to the next 16 positions that include a candidate, and returns a mask of them. */
static NOINLINE uint64_t next_candidates(const struct search *search, const uint8_t *bytes,
                                         size_t size, size_t *position)
{
    uint64_t candidates = 0;
    size_t at = *position;
    for (; at < size; at += sizeof(uint8x16_t)) {
        uint8x16_t groups =
            vandq_u8(vandq_u8(groups_of(search, bytes + at, 0), groups_of(search, bytes + at, 1)),
                     groups_of(search, bytes + at, 2));
        /* Narrowing keeps half of each byte, so that all 16 positions fit in a word. */
        uint8x8_t halves = vshrn_n_u16(vreinterpretq_u16_u8(vtstq_u8(groups, groups)), 4);
        candidates = vget_lane_u64(vreinterpret_u64_u8(halves), 0);
        if (candidates)
            break;
    }
    *position = at;
    return candidates & UINT64_C(0x1111111111111111);
}

/* The vector registers hold the program's data. v8 to v15 are callee-saved, so already restored. */
static void clear_vectors(void)
{
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "movi v\\n\\().16b, 0\n"
                     ".endr" ::
                         : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18",
                           "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28",
                           "v29", "v30", "v31", "memory");
}

void search_with_vectors(const struct search *search, const struct haystack *haystack)
{
    for (size_t position = 0; position < haystack->size; position += sizeof(uint8x16_t)) {
        uint64_t candidates = next_candidates(search, haystack->bytes, haystack->size, &position);
        clear_vectors();
        for (; candidates; candidates &= candidates - 1)
            search_confirm(search, haystack,
                           position + __builtin_ctzll(candidates) / BITS_PER_PLACE);
    }
}
