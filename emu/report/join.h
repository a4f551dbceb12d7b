/* One report from several: the shards of a sweep, or the reports of separate runs. */
#pragma once

#include "api/report.h"

/* Reads the files and joins those that belong together. A file that cannot be read, and a shard that is
 * missing, repeated or from another plan, is added to `problems`, and is not among the result's findings or
 * in its status. NULL when out of memory. */
json_t *reports_join(char *const *paths, size_t count, struct findings *problems);
