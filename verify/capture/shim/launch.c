#include "verify/capture/shim/launch.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "api/report.h"
#include "base/terminal.h"
#include "ptx/module.h"
#include "verify/capture/protocol.h"
#include "verify/capture/shim/clocked.h"

struct job {
    const struct request *request;
    struct code code;
    const tcemu_kernel *kernel;
    CUdevice device;
    char gpu[128];
    struct capture capture;
    struct arena bytes;
    struct snapshot snapshot;
};

/* Launches are captured one at a time. The context parses their PTX and gathers their findings. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tcemu_context *context;

static uint64_t setting(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtoull(value, NULL, 10) : 0;
}

static bool mark(const char *path, uint64_t number, char byte)
{
    int tally = open(path, O_WRONLY | O_CLOEXEC);
    bool marked = tally >= 0 && pwrite(tally, &byte, 1, (off_t)number - 1) == 1;
    if (tally >= 0)
        close(tally);
    return marked;
}

/* Counts a launch, and returns its number if it is to be captured; else 0. */
static uint64_t count_launch(const char *kernel)
{
    const char *path = getenv(TALLY_VARIABLE), *wanted = getenv(KERNEL_VARIABLE);
    int tally = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (tally < 0) /* verify has ended, and this process has outlived it */
        return 0;
    off_t end = write(tally, &(char){TALLY_PASSED_OVER}, 1) == 1 ? lseek(tally, 0, SEEK_CUR) : -1;
    close(tally);
    uint64_t number = (uint64_t)end;
    bool chosen = number >= setting(FIRST_VARIABLE) && number <= setting(LAST_VARIABLE) &&
                  (!wanted || strstr(kernel, wanted));
    if (end < 0 || (chosen && !mark(path, number, TALLY_CHOSEN))) {
        perror("tcemu: error: cannot count a launch");
        _exit(TCEMU_BAD_INPUT);
    }
    return chosen ? number : 0;
}

static void save(struct job *job, enum outcome outcome)
{
    struct capture *capture = &job->capture;
    json_t *report = findings_count(&context->findings) ? report_document(context) : NULL;
    capture->outcome = outcome;
    capture->findings = json_object_get(report, "findings");

    struct findings trouble = {0};
    struct text path = {0};
    capture_put_path(&path, getenv(FOLDER_VARIABLE), capture->number);
    if (capture_write(capture, text_string(&path), &trouble) != TCEMU_OK) {
        terminal_show(stderr, findings_get(&trouble, 0));
        unlink(text_string(&path)); /* an earlier one would say that the kernel never ended */
    }
    capture->findings = NULL;
    findings_free(&trouble);
    text_free(&path);
    json_decref(report);
}

static tcemu_status parse(struct image *image)
{
    findings_merge(&context->findings, &image->trouble);
    tcemu_status status = findings_status(&image->trouble);
    if (status != TCEMU_OK || image->module)
        return status;
    return tcemu_load_ptx(context, text_string(&image->origin), text_string(&image->ptx), image->ptx.length,
                          &image->module);
}

static tcemu_status find_kernel(struct job *job)
{
    struct image *const images[] = {code_given_by_user(), job->code.image};
    for (size_t i = 0; i < ARRAY_SIZE(images) && job->code.name; i++) {
        tcemu_status status = images[i] ? parse(images[i]) : TCEMU_OK;
        if (status != TCEMU_OK)
            return status;
        job->kernel = images[i] ? tcemu_find_kernel(images[i]->module, job->code.name) : NULL;
        if (job->kernel) {
            job->capture.origin = text_string(&images[i]->origin);
            job->capture.ptx = text_string(&images[i]->ptx);
            return TCEMU_OK;
        }
    }
    return report(&context->findings, FINDING_NO_PTX, NULL, "no PTX that the program loaded has this kernel");
}

static tcemu_dim cluster_of(const struct job *job)
{
    const CUlaunchConfig *config = job->request->config;
    for (unsigned i = config->attrs ? config->numAttrs : 0; i-- > 0;) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value->clusterDim.x)
            return (tcemu_dim){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    }
    int sizes[3] = {0};
    for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
        CUfunction_attribute attribute = CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i;
        if (job->code.is_kernel)
            cuKernelGetAttribute(&sizes[i], attribute, (CUkernel)job->request->function, job->device);
        else
            cuFuncGetAttribute(&sizes[i], attribute, job->request->function);
    }
    return (tcemu_dim){(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
}

/* Arguments that are missing stay zero; the driver refuses such a launch. */
static tcemu_status gather_parameters(struct job *job)
{
    const struct request *request = job->request;
    size_t size = ((const struct kernel *)job->kernel)->parameter_bytes;
    uint8_t *bytes = arena_alloc(&job->bytes, size + 1, 1);
    if (!bytes)
        return report_out_of_memory(&context->findings);
    for (size_t i = 0; request->arguments && i < job->kernel->parameter_count; i++)
        if (request->arguments[i])
            memcpy(bytes + job->kernel->parameters[i].offset, request->arguments[i],
                   job->kernel->parameters[i].size);

    const void *packed = NULL;
    const size_t *packed_size = NULL;
    for (void **extra = request->extra; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        packed = extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER ? extra[1] : packed;
        packed_size = extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE ? extra[1] : packed_size;
    }
    if (packed && packed_size)
        memcpy(bytes, packed, MIN(*packed_size, size));
    job->capture.parameters = bytes;
    job->capture.parameter_bytes = size;
    return TCEMU_OK;
}

static tcemu_status prepare(struct job *job)
{
    const CUlaunchConfig *config = job->request->config;
    struct capture *capture = &job->capture;
    struct findings *findings = &context->findings;
    if (capture->arch == ARCH_COUNT)
        return report(findings, FINDING_NO_GPU, NULL,
                      "the %s is not modelled; compute capabilities 9.0 and 10.0 are", job->gpu);
    context_use_arch(context, capture->arch);
    tcemu_status status = find_kernel(job);
    if (!job->kernel)
        return status;
    status = gather_parameters(job);
    if (status == TCEMU_OK)
        status = check_call(cuCtxSynchronize(), "finish the work before this launch", findings);
    if (status != TCEMU_OK)
        return status;
    capture->config = (tcemu_launch_config){{config->gridDimX, config->gridDimY, config->gridDimZ},
                                            {config->blockDimX, config->blockDimY, config->blockDimZ},
                                            cluster_of(job),
                                            config->sharedMemBytes};
    return snapshot_take(&job->snapshot, job->code.image, ((const struct kernel *)job->kernel)->module);
}

/* Nothing but the end of the process stops a kernel that hangs. Its capture has been saved by then. */
static tcemu_status run(struct job *job, CUresult *started)
{
    timer_t timer;
    bool is_timed =
        timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL}, &timer) == 0;
    if (is_timed)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = (time_t)setting(SECONDS_VARIABLE)},
                      NULL);
    *started = job->request->start(job->request);
    tcemu_status status = check_call(*started, "launch the kernel on the GPU", &context->findings);
    if (status == TCEMU_OK)
        status = check_call(cuCtxSynchronize(), "finish the kernel on the GPU", &context->findings);
    if (is_timed)
        timer_delete(timer);
    job->capture.runs++;
    return status;
}

/* Running a kernel again would repeat what it prints or allocates. */
static bool can_repeat(const struct job *job)
{
    static const char *const calls[] = {"vprintf", "malloc", "free"};
    const struct kernel *kernel = (const struct kernel *)job->kernel;
    for (size_t i = 0; i < kernel->reachable_count; i++) {
        const struct function *function = kernel->reachable[i];
        for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count;
             insn++) {
            bool is_call = insn->form->operands[0] == 'c' && insn->operands[1].kind == OPERAND_CONSTANT;
            const struct function *callee =
                is_call ? module_function_at(kernel->module, (uint64_t)insn->operands[1].value) : NULL;
            for (size_t k = 0; callee && k < ARRAY_SIZE(calls); k++)
                if (strcmp(callee->name, calls[k]) == 0)
                    return false;
        }
    }
    return true;
}

static tcemu_status repeat(struct job *job)
{
    struct capture *capture = &job->capture;
    uint64_t runs = can_repeat(job) ? setting(RUNS_VARIABLE) : 1;
    tcemu_status status = TCEMU_OK;
    bool differs = false;
    while (status == TCEMU_OK && capture->runs < runs) {
        status = snapshot_restore(&job->snapshot, BEFORE, differs);
        if (status == TCEMU_OK)
            status = run(job, &(CUresult){0});
        if (status == TCEMU_OK)
            status = snapshot_update(&job->snapshot, AFTER_ANOTHER_RUN, &differs);
        capture->differing_runs += status == TCEMU_OK && differs;
    }
    return status == TCEMU_OK && differs ? snapshot_restore(&job->snapshot, AFTER, true) : status;
}

static CUresult capture_launch(struct job *job)
{
    if (prepare(job) != TCEMU_OK) {
        if (!job->kernel && job->capture.arch != ARCH_COUNT)
            report_help(
                &context->findings,
                "build it with PTX or -lineinfo, or give its PTX to --ptx; --skip-no-ptx passes over closed libraries");
        save(job, OUTCOME_NOT_CAPTURED);
        return job->request->start(job->request);
    }
    save(job, OUTCOME_STARTED);
    CUresult started;
    tcemu_status status = run(job, &started);
    if (status == TCEMU_OK)
        status = snapshot_update(&job->snapshot, AFTER, &(bool){false});
    if (status == TCEMU_OK)
        status = repeat(job);
    save(job, status == TCEMU_OK ? OUTCOME_FINISHED : OUTCOME_FAILED);
    return started;
}

/* The program's own launch comes last, on the memory that it would have had. */
static CUresult clock_then_launch(struct job *job)
{
    json_t *entry = NULL;
    if (prepare(job) == TCEMU_OK) {
        entry =
            clock_launch(&job->snapshot, job->kernel, setting(ROUNDS_VARIABLE), setting(SECONDS_VARIABLE));
        snapshot_restore(&job->snapshot, BEFORE, true);
    }
    save_clocked(&job->capture, job->kernel, entry, context);
    return job->request->start(job->request);
}

/* False, with nothing to end, if the launch is not chosen. */
static bool begin(struct job *job, const char *kernel)
{
    uint64_t number = count_launch(kernel);
    if (!number)
        return false;
    pthread_mutex_lock(&lock);
    if (!context && !(context = tcemu_create())) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    enum arch arch = current_arch(&job->device);
    int sms = 0;
    cuDeviceGetName(job->gpu, sizeof job->gpu, job->device);
    cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, job->device);
    job->capture = (struct capture){number, kernel, job->gpu, .arch = arch, .sms = (unsigned)sms};
    job->snapshot = (struct snapshot){&job->capture, &job->bytes, &context->findings};
    return true;
}

static void end(struct job *job)
{
    tcemu_clear_report(context);
    pthread_mutex_unlock(&lock);
    capture_free(&job->capture);
    arena_free(&job->bytes);
}

bool stream_builds_graph(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* The node has the kernel's function in this context, whose handle the program never sees. */
static CUresult add_to_graph(const struct request *request)
{
    if (code_of(request->function).is_kernel)
        cuKernelGetFunction(&(CUfunction){0}, (CUkernel)request->function);
    return request->start(request);
}

CUresult launch_and_capture(const struct request *request)
{
    /* A driver may make one kind of launch out of another. LeakSanitizer can crash on so small a block of
     * dynamic thread-local storage, hence the model. */
    static _Thread_local bool is_capturing __attribute__((tls_model("initial-exec")));
    if (is_capturing || !request->config)
        return request->start(request);
    if (stream_builds_graph(request->config->hStream ? request->config->hStream : request->default_stream))
        return add_to_graph(request);
    struct job job = {request, .code = code_of(request->function)};
    is_capturing = true;
    bool is_chosen = begin(&job, job.code.name ? job.code.name : "an unknown kernel");
    CUresult result = !is_chosen                ? request->start(request)
                      : getenv(ROUNDS_VARIABLE) ? clock_then_launch(&job)
                                                : capture_launch(&job);
    if (is_chosen)
        end(&job);
    is_capturing = false;
    return result;
}

void note_whole_graph(void)
{
    struct job job = {0};
    if (!begin(&job, "a graph"))
        return;
    report(&context->findings, FINDING_NOT_MODELLED, NULL, "the kernels of this CUDA graph are not captured");
    report_help(&context->findings, "it may have only kernels, copies, memsets and host functions, and "
                                    "change only by cudaGraphExecUpdate");
    save(&job, OUTCOME_NOT_CAPTURED);
    end(&job);
}
