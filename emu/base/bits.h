/* Small helpers for bits, bytes and arrays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "GPU memory is kept in the host's byte order");

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Visits the set bits of a 32-bit mask, lowest first. */
#define FOR_EACH_BIT(bit, mask)                                                                     \
    for (uint32_t bit##_left = (mask), bit = 0; bit##_left && (bit = lowest_bit(bit##_left), true); \
         bit##_left &= bit##_left - 1)

static inline unsigned lowest_bit(uint64_t mask)
{
    return (unsigned)__builtin_ctzll(mask);
}

static inline unsigned count_bits(uint64_t mask)
{
    return (unsigned)__builtin_popcountll(mask);
}

/* `bits` is 0 to 64. */
static inline uint64_t low_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

/* `bits` is 1 to 64. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return divide_up(value, alignment) * alignment;
}

/* `size` is 1 to 8. The usual sizes are spelt out so that each compiles to one move. */
static inline uint64_t load_bytes(const void *from, size_t size)
{
    uint64_t value = 0;
    if (size == 4)
        memcpy(&value, from, 4);
    else if (size == 8)
        memcpy(&value, from, 8);
    else if (size == 2)
        memcpy(&value, from, 2);
    else
        memcpy(&value, from, size);
    return value;
}

static inline void store_bytes(void *to, uint64_t value, size_t size)
{
    if (size == 4)
        memcpy(to, &value, 4);
    else if (size == 8)
        memcpy(to, &value, 8);
    else if (size == 2)
        memcpy(to, &value, 2);
    else
        memcpy(to, &value, size);
}

/* 64-bit FNV-1a. Pass HASH_START, or an earlier result to continue it. */
#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Quicker, for hashes that are never stored. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static inline uint64_t hash_words(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    for (; size >= 8; at += 8, size -= 8)
        hash = hash_word(hash, load_bytes(at, 8));
    return hash_bytes(hash, at, size);
}
