/* Whole files, with failures as findings. */
#pragma once

#include "base/finding.h"
#include "base/text.h"

/* Appends a file's bytes to `contents`. The path "-" is standard input. */
tcemu_status file_read(const char *path, struct text *contents, struct findings *findings);

/* No file, and nothing that is unpacked from one, may be larger. */
uint64_t host_memory_bytes(void);

/* Writes all of a file or none of it: a full disk or a kill leaves the old file as it was. */
tcemu_status file_write(const char *path, const void *bytes, size_t size, struct findings *findings);

/* Whether two paths lead to one ordinary file. */
bool file_is_same(const char *a, const char *b);

/* Rewrites text as editors and shells save it (a byte-order mark, UTF-16, CRLF or CR) as plain UTF-8 lines.
 */
void text_normalise(struct text *text);
