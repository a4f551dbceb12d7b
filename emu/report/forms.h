/* What a JSON report can be turned into. It may come from a file, so any member may be missing or of another
 * type. */
#pragma once

#include "api/report.h"
#include "base/text.h"

/* For the caller to free(); NULL when out of memory. */
char *report_junit(const json_t *document);
char *report_html(const json_t *document);
char *report_timing(const json_t *document);
char *report_timeline(const json_t *document);

/* timing.c: launches in a row that take alike are told of once. */
size_t timing_last_alike(const json_t *launches, size_t first);
void timing_put_launch(struct text *text, const json_t *launch, size_t first, size_t last);

/* html_timing.c */
void html_put_timing(struct text *page, const json_t *document);

/* html_tiles.c: for each comparison of a case that has bad tiles, a map of them that opens to their elements.
 */
void html_put_tile_maps(struct text *page, const json_t *which, size_t case_number);

/* html.c: the members of an object as a list of terms, but for those named in `shown`, each between spaces.
 */
void html_put_members(struct text *page, const json_t *object, const char *shown);
