/* A driver that negates the sixth wgmma, or drops the sixth tcgen05.mma, in the text of a module, and has the
 * file machine-code.ptx for the machine code of every library. All else is the stand-in's. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { SOUND_MMAS = 5, OUT_OF_MEMORY = 2 };

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options, void **values);
int cuLibraryLoadData(void **library, const void *image);
int cuLibraryLoadFromFile(void **library, const char *path, void *options, void **values, unsigned count,
                          void *hints, void **hint_values, unsigned hint_count);

#define NEXT(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

int cuLibraryLoadData(void **library, const void *image)
{
    (void)image;
    return NEXT(cuLibraryLoadFromFile)(library, "machine-code.ptx", NULL, NULL, 0, NULL, NULL, 0);
}

static void spoil(char *ptx, const char *sought, const char *damage)
{
    char *at = strstr(ptx, sought);
    for (int i = 0; at && i < SOUND_MMAS; i++)
        at = strstr(at + 1, sought);
    while (at && *damage)
        *at++ = *damage++;
}

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options, void **values)
{
    char *ptx = strdup(image);
    if (!ptx)
        return OUT_OF_MEMORY;
    spoil(ptx, " 1, 1, 0, 0;", "-");
    spoil(ptx, "tcgen05.mma", "//");
    int result = NEXT(cuModuleLoadDataEx)(module, ptx, count, options, values);
    free(ptx);
    return result;
}
