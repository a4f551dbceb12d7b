/* An audit module for the dynamic loader (see rtld-audit(7)) that answers each request for the CUDA driver or
 * runtime with the stand-in beside it. Unlike LD_PRELOAD it also catches dlopen() of a full path, and leaves
 * alone the shells and other programs that do not use CUDA. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static struct stand_in {
    const char *link_name, *soname;
    bool serves_all_versions;
    char path[PATH_MAX];
} stand_ins[] = {
    {.link_name = "libcuda.so", .soname = "libcuda.so.1", .serves_all_versions = true},
    {.link_name = "libcudart.so", .soname = RUNTIME_SONAME},
};

enum { STAND_INS = sizeof stand_ins / sizeof *stand_ins };

unsigned la_version(unsigned version)
{
    Dl_info self;
    if (!dladdr(stand_ins, &self))
        return 0;
    int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
    for (struct stand_in *stand_in = stand_ins; stand_in < stand_ins + STAND_INS; stand_in++)
        snprintf(stand_in->path, PATH_MAX, "%.*s%s", folder_length, self.dli_fname, stand_in->soname);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* Whether `file` is `name`, with or without further version numbers. */
static bool is_version_of(const char *file, const char *name)
{
    size_t length = strlen(name);
    return strncmp(file, name, length) == 0 && (file[length] == '\0' || file[length] == '.');
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    const char *file = basename(name);
    for (struct stand_in *stand_in = stand_ins; stand_in < stand_ins + STAND_INS; stand_in++) {
        const char *served = stand_in->serves_all_versions ? stand_in->link_name : stand_in->soname;
        if (flag == LA_SER_ORIG && (strcmp(file, stand_in->link_name) == 0 || is_version_of(file, served)))
            return stand_in->path;
    }
    return (char *)name;
}
