/* mutations TARGET COUNT SEED_FILE...
 *
 * Runs a target on each seed and then on COUNT mutations of them, the same in every run, with any compiler.
 * The input that it is trying is in the file last-input. With a COUNT of 0 it shows the seeds' findings. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/target.h"

enum { MOST_CHANGES = 3, FIRST_FILE = 3 };

static tcemu_status try_file(target_fn *target, const char *path, unsigned changes, struct random *random,
                             struct text *shown)
{
    static int witness;
    struct text text = {0};
    struct findings findings = {0};
    witness = witness ? witness : open("last-input", O_WRONLY | O_CREAT, 0666);
    if (file_read(path, &text, &findings) != TCEMU_OK) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    while (changes--)
        mutate(&text, random);
    if (pwrite(witness, text.data, text.length, 0) < 0 || ftruncate(witness, (off_t)text.length) != 0)
        perror("last-input");
    tcemu_status status = try_input(target, (struct input){text.data, text.length}, shown);
    text_free(&text);
    return status;
}

int main(int argc, char **argv)
{
    target_fn *target = find_target(argc > FIRST_FILE ? argv[1] : NULL);
    if (!target || argc <= FIRST_FILE)
        return EXIT_FAILURE;
    const size_t seeds = (size_t)argc - FIRST_FILE, count = strtoul(argv[2], NULL, 10);
    size_t refused[2] = {0};
    for (size_t i = 0; i < seeds + count; i++) {
        struct random random = {i};
        struct text shown = {0};
        const bool is_mutated = i >= seeds;
        const unsigned changes = is_mutated ? 1 + random_below(&random, MOST_CHANGES) : 0;
        refused[is_mutated] +=
            try_file(target, argv[FIRST_FILE + i % seeds], changes, &random, &shown) == TCEMU_BAD_INPUT;
        fputs(count ? "" : text_string(&shown), stdout);
        text_free(&shown);
    }
    printf("%s: refused %zu of %zu seeds, and %zu of %zu mutations\n", argv[1], refused[false], seeds,
           refused[true], count);
    return EXIT_SUCCESS;
}
