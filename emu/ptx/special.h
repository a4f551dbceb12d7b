/* The special registers: %tid.x, %clock and the like. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The operand of special_register_form, or -1 if there is no such register. `component` is x, y, z or NUL. */
int64_t special_register_id(const char *name, size_t length, char component);

/* The stems of their names, ending with NULL. */
const char *const *unmodelled_special_registers(void);

/* Whether it is one of %reserved_smem_offset_*. */
bool special_register_is_reserved_shared(int64_t id);
bool special_register_is_grid_id(int64_t id);
