#pragma once

#include "ptx/insn.h"

/* For rows whose variant is an enum group_kind. */
execute_fn commit_group, wait_group;
