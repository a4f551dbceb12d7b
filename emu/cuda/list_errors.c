/* Run during the build, with the toolkit's own runtime: prints ERROR(code, name, text) for each error. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    for (int code = 0; code <= cudaErrorApiFailureBase; code++) {
        if (strncmp(cudaGetErrorName(code), "cuda", 4) != 0)
            continue;
        printf("ERROR(%d, \"%s\", \"", code, cudaGetErrorName(code));
        for (const char *at = cudaGetErrorString(code); *at; at++)
            printf(strchr("\"\\\n", *at) ? "\\%03o" : "%c", *at);
        puts("\")");
    }
    return fflush(stdout) != 0;
}
