/* What the requests of tcemu-catalogue share. Whatever fails here ends the program. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>

#include "kernels/tcemu_kernels.h"
#include "verify/tiles/protocol.h"

enum { KERNEL_FAILED = 1, BAD_USAGE = 2, NO_GPU = 77 };

__attribute__((format(printf, 2, 3))) _Noreturn void quit(int status, const char *format, ...);
void check(cudaError_t result, const char *call);

/* The program ends unless this is called again within that time. 0 is for never. */
void set_deadline(int64_t seconds);

int64_t read_size(const char *word);
float read_factor(const char *word);
const tck_variant *find_kernel(const char *name);

void *allocate_on_host(size_t bytes);
char *allocate_on_device(size_t bytes);
void free_on_device(char *const *buffers, size_t count);
#define FREE_ON_DEVICE(...) \
    free_on_device((char *[]){__VA_ARGS__}, sizeof((char *[]){__VA_ARGS__}) / sizeof(char *))
size_t bytes_of(int64_t elements, tck_type type);

/* To a new buffer on the device, and from one. Downloading closes the file. */
char *upload(size_t bytes, FILE *from);
void download(const char *device, size_t bytes, FILE *to);

/* Keeps standard output for the result, and sends a kernel's printf to standard error. */
FILE *take_standard_output(void);

/* A problem for the kernel, lacking only its data. The matrices of its batch follow each other with no gap.
 */
tck_gemm_problem describe_problem(const tck_variant *kernel, const int64_t given[GEMM_ARGUMENTS]);

/* Starts the problem's kernel. `c` is NULL for a GEMM; for SwiGLU, D is AB12. */
void launch(const tck_gemm_problem *problem, const tck_output *c);

/* The same for attention. Heads follow each other with no gap, and so do sequences. */
tck_attention_problem describe_attention(const tck_variant *kernel, const int64_t given[ATTENTION_ARGUMENTS]);
void launch_attention(const tck_attention_problem *problem);

/* The requests. `words` follow the request's name, and end with NULL. */
void multiply(const char *request, char **words);
void attend(const char *request, char **words);
void time_kernels(char **words);
