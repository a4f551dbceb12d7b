#pragma once

#include "cuda/driver/call.h"

/* Counts bytes that are freed. */
void pool_give_back(CUmemoryPool pool, size_t size);
