#ifndef TCEMU_TRACE_H
#define TCEMU_TRACE_H

#include <tcemu/context.h>

#endif
