#include "verify/common/json_values.h"

#include <inttypes.h>
#include <math.h>

#include "api/report.h"

json_t *pair_json(json_int_t first, json_int_t second)
{
    return json_pack("[II]", first, second);
}

json_t *number_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *element_json(uint64_t bits, size_t bytes, double value)
{
    return json_pack("{so so}", "bits", json_sprintf("0x%0*" PRIx64, 2 * (int)bytes, bits), "value",
                     number_json(value));
}

json_t *text_json(struct text *text)
{
    json_t *string = json_any_string(text_string(text));
    text_free(text);
    return string;
}

json_t *indices_json(size_t first, size_t end)
{
    json_t *indices = json_array();
    for (size_t i = first; i < end; i++)
        json_array_append_new(indices, json_integer((json_int_t)i));
    return indices;
}
