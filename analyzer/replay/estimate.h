/* What a sampled block stands for. */
#pragma once

#include "model/checkpoint.h"

/* Its blocks and bytes over the chance that it had of being a sample. Each is rounded up or down by
 * a draw from `serial`, so that sums of them have no bias. */
struct amount estimate_from_sample(uint64_t size, uint64_t sample_bytes, uint64_t serial);
