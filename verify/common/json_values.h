/* Small values that the JSON reports of verify share. */
#pragma once

#include <jansson.h>

#include "base/text.h"

json_t *pair_json(json_int_t first, json_int_t second);

/* JSON has no NaN or infinity, so they are null. */
json_t *number_json(double value);
json_t *element_json(uint64_t bits, size_t bytes, double value);

/* Frees the text. */
json_t *text_json(struct text *text);

/* The numbers from `first` up to `end`. */
json_t *indices_json(size_t first, size_t end);
