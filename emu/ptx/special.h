/* The special registers: %tid.x, %clock and the like. */
#pragma once

#include "base/text.h"
#include "timing/instruction.h"

/* The operand of special_register_form, or -1 if there is no such register. `component` is x, y, z or NUL. */
int64_t special_register_id(const char *name, size_t length, char component);

void put_unmodelled_special_registers(struct text *text);

/* Whether it is one of %reserved_smem_offset_*. */
bool special_register_is_reserved_shared(int64_t id);
bool special_register_is_grid_id(int64_t id);

bool special_register_differs_by_lane(int64_t id);
enum driver_line special_register_line(int64_t id);
