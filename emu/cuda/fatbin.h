/* Finds the PTX in what a program hands to the driver: a fat binary, its wrapper, a cubin or plain text. */
#pragma once

#include "base/finding.h"
#include "base/text.h"

/* The driver API passes images without their size; their own headers are then all there is to go by. */
#define UNKNOWN_SIZE SIZE_MAX

/* Appends the PTX that suits `device` best. `origin` names the image in findings. */
tcemu_status image_extract_ptx(const void *image, size_t size, const char *origin, const tcemu_device *device,
                               struct text *ptx, struct findings *findings);

/* Whether an image, which must be followed by a NUL, is anything but plain text. */
bool image_is_binary(const void *image);
