/* What `tcemu layout` draws. docs/layout.md describes the words. */
#pragma once

#include "base/finding.h"
#include "draw/picture.h"

/* The words of a request, then NULL. They last as long as the picture. NULL when out of memory. */
char **layout_words(struct picture *picture, const char *request);

/* Adds to the picture what the words of `request` describe. Two layouts that differ give TCEMU_FAULT and no
 * finding, since the picture says so. */
tcemu_status draw_layout(struct picture *picture, const char *request, bool by_element,
                         struct findings *findings);

/* The same, for a finding that has layouts. */
tcemu_status draw_finding(struct picture *picture, const tcemu_finding *finding, bool by_element,
                          struct findings *findings);
