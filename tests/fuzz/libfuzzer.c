/* What libFuzzer calls. TCEMU_FUZZ_TARGET names the target. */
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/target.h"

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming): the names are LLVM's. */
const char *__asan_default_options(void);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An input may ask for gigabytes. Refusing is quick, and tries what tcemu does when memory runs out. */
const char *__asan_default_options(void)
{
    return "max_allocation_size_mb=24:allocator_may_return_null=1:quarantine_size_mb=32:malloc_context_size=8";
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct random random = {seed};
    if (random_below(&random, 3) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    struct text text = input_text((struct input){(const char *)data, size});
    mutate(&text, &random);
    size = MIN(text.length, max_size);
    memcpy(data, text.data, size);
    text_free(&text);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static target_fn *target;
    if (!target && !(target = find_target(getenv("TCEMU_FUZZ_TARGET"))))
        exit(EXIT_FAILURE);
    struct text shown = {0};
    try_input(target, (struct input){(const char *)data, size}, &shown);
    text_free(&shown);
    return 0;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming) */
