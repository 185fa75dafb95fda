/* Spells the path of a source file as a user would open it. It never looks at the disk: the sources
 * may be on another machine. */
#pragma once

/* Joins a relative name to the compiler's folder, which may be null, and takes out each "./" and
 * "x/../". The result is the caller's to free. */
char *source_path(const char *folder, const char *name);
