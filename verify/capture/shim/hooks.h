/* The driver behind the shim. */
#pragma once

/* A function that not every driver has. NULL if this one does not. */
void *driver_function(const char *name);
