#include "replay/estimate.h"

#include <math.h>

#include "format/hash.h"

struct amount estimate_from_sample(uint64_t size, uint64_t sample_bytes, uint64_t serial)
{
    double weight = -1 / expm1(-((double)size + 1) / (double)sample_bytes);
    double draw = (double)(hash_number(hash_number(serial)) >> 11) * 0x1p-53;
    return (struct amount){(uint64_t)MIN(weight + draw, UINT32_MAX),
                           size + (uint64_t)MIN((weight - 1) * (double)size + draw, 0x1p62)};
}
