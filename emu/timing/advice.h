/* What a kernel's author might do about a launch's figures. */
#pragma once

#include <jansson.h>

/* Sentences, from the launch's members of the report. `occupied` is the share of its time for which an SM
 * that it used had a block. */
json_t *advise(const json_t *account, double occupied);
