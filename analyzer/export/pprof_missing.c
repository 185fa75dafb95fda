/* Takes the place of pprof.c in a build without protobuf-c. */
#include "export/export.h"

const struct export_format pprof_format = {
    "pprof", .missing = BUILT_WITHOUT("--format pprof", "protobuf-c",
                                      "libprotobuf-c-dev and protobuf-c-compiler")};
