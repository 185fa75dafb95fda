/* Finds candidates for scan/search.c, 32 positions at a time, with AVX2's byte shuffles. */
#include <cpuid.h>
#include <immintrin.h>

#include "scan/search.h"

#define AVX2 __attribute__((target("avx2")))

bool search_has_vectors(void)
{
    static int answer; /* Under a hypervisor cpuid takes tens of microseconds. */
    if (!answer) {
        enum {
            SAVES_SSE_AND_AVX = 6
        };
        unsigned a, b, c, d, saved = 0;
        if (__get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE)
            __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
        bool usable = (saved & SAVES_SSE_AND_AVX) == SAVES_SSE_AND_AVX &&
                      __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
        answer = usable ? 1 : -1;
    }
    return answer > 0;
}

AVX2 static ALWAYS_INLINE __m256i look_up(const uint8_t table[16], __m256i nibbles)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_load_si128((const __m128i *)table)),
                               _mm256_and_si256(nibbles, _mm256_set1_epi8(15)));
}

AVX2 static ALWAYS_INLINE __m256i groups_of(const struct search *search, const uint8_t *bytes,
                                            int i)
{
    __m256i data = _mm256_loadu_si256((const __m256i *)(bytes + i));
    return _mm256_and_si256(look_up(search->low[i], data),
                            look_up(search->high[i], _mm256_srli_epi16(data, 4)));
}

/* Advances to the next 32 positions that include a candidate, and returns a mask of them. */
AVX2 static NOINLINE uint32_t next_candidates(const struct search *search, const uint8_t *bytes,
                                              size_t size, size_t *position)
{
    uint32_t candidates = 0;
    size_t at = *position;
    for (; at < size; at += sizeof(__m256i)) {
        __m256i groups = _mm256_and_si256(
            _mm256_and_si256(groups_of(search, bytes + at, 0), groups_of(search, bytes + at, 1)),
            groups_of(search, bytes + at, 2));
        candidates = ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256()));
        if (candidates)
            break;
    }
    _mm256_zeroall(); /* The vector registers hold the program's data. */
    *position = at;
    return candidates;
}

void search_with_vectors(const struct search *search, const struct haystack *haystack)
{
    for (size_t position = 0; position < haystack->size; position += sizeof(__m256i)) {
        uint32_t candidates = next_candidates(search, haystack->bytes, haystack->size, &position);
        for (; candidates; candidates &= candidates - 1)
            search_confirm(search, haystack, position + __builtin_ctz(candidates));
    }
}
