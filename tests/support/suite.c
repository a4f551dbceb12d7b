#include "tests/support/suite.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { SKIPPED = 77 }; /* to Automake */

static TCase *all_tests(void)
{
    static TCase *tests;
    if (!tests) {
        tests = tcase_create("all");
        tcase_set_timeout(tests, 600); /* only to end a hang */
    }
    return tests;
}

void register_test(const TTest *test, int rows)
{
    tcase_add_loop_test(all_tests(), test, 0, rows);
}

void require_environment(const char *variable, const char *meaning)
{
    const char *value = getenv(variable);
    if (!value || !*value) {
        printf("skipped: set %s to %s\n", variable, meaning);
        exit(SKIPPED);
    }
}

void keep_seed(const char *target, const char *text)
{
    const char *folder = getenv("TCEMU_SEEDS");
    if (!folder)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%" PRIx64, folder, target, hash_bytes(HASH_START, text, strlen(text)));
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, all_tests());
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
