#include "cuda/driver/handle.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

static void *trees[HANDLE_KINDS];

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *handle_create(enum handle_kind kind, size_t size)
{
    void *object = calloc(1, size);
    if (object && tsearch(object, &trees[kind], compare_addresses))
        return object;
    free(object);
    return NULL;
}

bool handle_exists(enum handle_kind kind, const void *object)
{
    return tfind(object, &trees[kind], compare_addresses) != NULL;
}

void handle_destroy(enum handle_kind kind, void *object)
{
    if (tdelete(object, &trees[kind], compare_addresses))
        free(object);
}

void handle_destroy_all(enum handle_kind kind, void (*destroy)(void *object))
{
    tdestroy(trees[kind], destroy);
    trees[kind] = NULL;
}
