/* Code built with `--default-stream per-thread` calls twins of the functions that use a stream, in which
 * stream 0 is the thread's own. Each twin notes that and passes its arguments on. Their types are not known
 * here, but all are integers, pointers or structures of those, so on x86-64 and AArch64 they are among these
 * words. */
#pragma once

#include <stdbool.h>

#define WORDS(type)                                                                                         \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l, type m, \
        type n, type o, type p

void call_set_per_thread(bool is_per_thread);

static __attribute__((noinline)) int call_per_thread(WORDS(long), void (*function)(void))
{
    call_set_per_thread(true);
    int result = ((int (*)(WORDS(long)))function)(WORDS());
    call_set_per_thread(false);
    return result;
}

#define PER_THREAD(symbol, plain)               \
    int symbol(WORDS(long));                    \
    int symbol(WORDS(long))                     \
    {                                           \
        return call_per_thread(WORDS(), plain); \
    }
