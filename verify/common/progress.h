/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include <stddef.h>

/* `doing` is printable ASCII. */
void progress_show(size_t done, size_t failed, size_t total, const char *doing);

/* Call this before printing anything else. */
void progress_erase(void);
