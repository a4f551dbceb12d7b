/* The objects that a program holds by handle. A stale or made-up handle gives an error, not a crash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum handle_kind {
    HANDLE_CONTEXT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_EXECUTABLE,
    HANDLE_POOL,
    HANDLE_PHYSICAL,
    HANDLE_LINK,
    HANDLE_KINDS
};

/* A zeroed object, or NULL when out of memory. */
void *handle_create(enum handle_kind kind, size_t size);
bool handle_exists(enum handle_kind kind, const void *object);
void handle_destroy(enum handle_kind kind, void *object);

/* `destroy` frees an object, with what it owns. */
void handle_destroy_all(enum handle_kind kind, void (*destroy)(void *object));
