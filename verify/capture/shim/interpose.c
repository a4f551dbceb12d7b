/* An audit module for the dynamic loader (see rtld-audit(7)) that answers each request for the CUDA driver
 * with the shim beside it. The shim depends on the driver under an alias, so whatever it does not define is
 * found there, by the loader and by dlsym() alike. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "verify/capture/protocol.h"

static char shim_path[PATH_MAX], driver_name[PATH_MAX];

unsigned la_version(unsigned version)
{
    Dl_info self;
    if (!dladdr(shim_path, &self))
        return 0;
    int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
    snprintf(shim_path, sizeof shim_path, "%.*scapture-shim.so", folder_length, self.dli_fname);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    if (flag == LA_SER_ORIG && strcmp(name, DRIVER_ALIAS) == 0)
        return driver_name;
    if (flag != LA_SER_ORIG || strncmp(basename(name), "libcuda.so", strlen("libcuda.so")) != 0)
        return (char *)name;
    snprintf(driver_name, sizeof driver_name, "%s", name);
    return shim_path;
}
