#pragma once

#include <cuda.h>

/* The calling thread's context, or NULL. */
CUcontext context_current(void);

/* Fails unless the calling thread has a context that still exists. */
CUresult context_check_current(void);
