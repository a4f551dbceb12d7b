/* Check tests that register themselves. suite.c has the main function that runs them. */
#pragma once

#include <check.h>

#include "base/bits.h"

void register_test(const TTest *test, int rows);

/* Runs its body once for each `row` below `rows`. */
#define TEST_ROWS(name, rows)                                        \
    static void name(int row);                                       \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        register_test(&test, (int)(rows));                           \
    }                                                                \
    static void name(int row __attribute__((unused)))

#define TEST(name) TEST_ROWS(name, 1)

#define assert_contains(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%.1500s", part, text)

/* With TCEMU_SEEDS set, as under `make fuzz`, a test's input becomes a seed of that target. */
void keep_seed(const char *target, const char *text);

/* Skips the whole program, saying why, unless the variable is set. */
void require_environment(const char *variable, const char *meaning);

#define NEEDS_ENVIRONMENT(variable, meaning)                         \
    __attribute__((constructor)) static void check_environment(void) \
    {                                                                \
        require_environment(variable, meaning);                      \
    }
