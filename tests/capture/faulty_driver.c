/* A driver whose GPU negates the sixth wgmma in the text of a module. All else is the stand-in's. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { SOUND_MMAS = 5, OUT_OF_MEMORY = 2 };

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options, void **values);

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, int *options, void **values)
{
    static const char immediates[] = " 1, 1, 0, 0;";
    char *ptx = strdup(image);
    if (!ptx)
        return OUT_OF_MEMORY;
    char *at = strstr(ptx, immediates);
    for (int i = 0; at && i < SOUND_MMAS; i++)
        at = strstr(at + 1, immediates);
    if (at)
        *at = '-';
    __typeof__(&cuModuleLoadDataEx) load = __extension__(__typeof__(load)) dlsym(RTLD_NEXT, __func__);
    int result = load(module, ptx, count, options, values);
    free(ptx);
    return result;
}
