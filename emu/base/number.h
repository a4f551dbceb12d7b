/* Integers as people paste them from C, Python or a debugger. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads all `length` characters as one integer: an optional sign, then decimal, 0x hexadecimal or 0b binary
 * digits with optional _, ' or ` between them, then an optional C suffix such as ULL. `base` is for digits
 * with no prefix: 10, or 16 (where 0b is two digits). Negative values come back in two's complement. False if
 * it is no integer or needs more than 64 bits. */
bool parse_integer(const char *text, size_t length, unsigned base, uint64_t *value);

/* Reads N, FIRST-LAST or FIRST-, which count from 1. False, with nothing changed, if it is none of them. */
bool parse_range(const char *text, uint64_t *first, uint64_t *last);

/* Whether digits with no 0x, pasted from a debugger, are hexadecimal all the same. */
bool looks_hexadecimal(const char *text, size_t length);
