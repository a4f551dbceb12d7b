/* Finds the PTX in what a program hands to the driver: a fat binary, its wrapper, a cubin or plain text. */
#pragma once

#include "base/arch.h"
#include "base/finding.h"
#include "base/text.h"

/* The driver API passes images without their size; their own headers are then all there is to go by. */
#define UNKNOWN_SIZE SIZE_MAX

/* How narrowly code is aimed at a chip: sm_100, sm_100f or sm_100a. */
enum aim { AIM_NONE, AIM_GENERIC, AIM_FAMILY, AIM_SPECIFIC };

struct code_target {
    unsigned number; /* the 100 of sm_100a */
    enum aim aim;
};

/* What the .target directive says, or zeros. */
struct code_target ptx_target(const char *ptx);

/* Raises each chip's entry to the narrowest aim that the image has at it. Text must be followed by a NUL. */
void image_raise_aims(const void *image, size_t size, enum aim aims[ARCH_COUNT]);

/* Appends the PTX that suits `device` best. `origin` names the image in findings. */
tcemu_status image_extract_ptx(const void *image, size_t size, const char *origin, const tcemu_device *device,
                               struct text *ptx, struct findings *findings);

/* Whether an image, which must be followed by a NUL, is anything but plain text. */
bool image_is_binary(const void *image);
