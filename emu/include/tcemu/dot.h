#ifndef TCEMU_DOT_H
#define TCEMU_DOT_H

#include <tcemu/context.h>

#endif
