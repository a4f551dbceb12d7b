/* tcemu: a bit-exact emulator for NVIDIA tensor-core instructions. Link with `pkg-config --libs tcemu`. */
#ifndef TCEMU_H
#define TCEMU_H

#include <tcemu/context.h>
#include <tcemu/dot.h>
#include <tcemu/formats.h>
#include <tcemu/launch.h>
#include <tcemu/layout.h>
#include <tcemu/trace.h>

#endif
