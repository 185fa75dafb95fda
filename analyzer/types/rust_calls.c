#include "types/library.h"

bool rust_call_evidence(struct type_reader *reader, const struct debug_frames *frames,
                        struct call_evidence *evidence)
{
    (void)reader, (void)frames, (void)evidence;
    return false;
}
