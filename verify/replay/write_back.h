/* The block of expect lines in which a trace keeps what a GPU computed. */
#pragma once

#include "verify/replay/compare.h"

/* Takes the block out of a trace's text, if it has one, and returns where it was: else the end. */
size_t remove_results(struct text *text);

/* Inserts a block with the device's results at `at`, with the line ends that the text has. */
void insert_results(struct text *text, size_t at, const struct comparison *comparison,
                    const char *device_name);
