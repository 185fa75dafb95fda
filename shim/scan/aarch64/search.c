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

void search_with_vectors(const struct search *search, const struct haystack *haystack)
{
    for (size_t position = 0; position < haystack->size; position += sizeof(uint8x16_t)) {
        uint64_t candidates = next_candidates(search, haystack->bytes, haystack->size, &position);
        arch_clear_vectors(); /* They hold the program's data. */
        for (; candidates; candidates &= candidates - 1)
            search_confirm(search, haystack,
                           position + __builtin_ctzll(candidates) / BITS_PER_PLACE);
    }
}
