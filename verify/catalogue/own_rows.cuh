// For a file of rows that take the place of the library's, as `make verify ROWS=FILE.cu` builds it.
#pragma once

#include <iterator>

#include "kernels/common/host.h"

#define OWN_ROWS(...)                                          \
    const tck_row *tck_get_row(size_t index)                   \
    {                                                          \
        static constexpr tck_row own[] = {__VA_ARGS__};        \
        return index < std::size(own) ? &own[index] : nullptr; \
    }
