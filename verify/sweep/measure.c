/* Batches run in child processes, for two reasons: they compile their PTX side by side, and a kernel that
 * faults leaves its process unable to use the GPU again. Each child appends messages to a temporary file. */
#include "verify/sweep/measure.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"

/* Each has a CUDA context of its own, and so half a gigabyte of GPU memory. */
enum { MAX_PROCESSES = 16 };

enum message_kind { MESSAGE_DEVICE, MESSAGE_OUTPUTS, MESSAGE_NO_GPU, MESSAGE_FAILURE };

/* `size` bytes follow it. */
struct message {
    enum message_kind kind;
    size_t index; /* of an entry, or of a batch that failed */
    size_t size;
    uint64_t digest;
};

struct crew {
    struct agenda *agenda;
    atomic_size_t *next_batch; /* shared with the children */
    size_t count;
    pid_t children[MAX_PROCESSES];
    FILE *files[MAX_PROCESSES];
};

bool find_gpu_arch(enum arch *arch)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        struct findings ignored = {0};
        struct device *gpu;
        _exit(device_open_gpu_of(ARCH_COUNT, &ignored, &gpu) != TCEMU_OK ||
              write(ends[1], &gpu->arch, sizeof gpu->arch) < 0);
    }
    close(ends[1]);
    bool found = read(ends[0], arch, sizeof *arch) == sizeof *arch;
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return found;
}

static void send(FILE *to, enum message_kind kind, size_t index, const char *bytes, size_t size)
{
    fwrite(&(struct message){kind, index, size, hash_bytes(HASH_START, bytes, size)}, sizeof(struct message),
           1, to);
    fwrite(bytes, 1, size, to);
}

static void send_finding(FILE *to, enum message_kind kind, size_t index, const struct findings *findings)
{
    const tcemu_finding *finding = findings_get(findings, findings_count(findings) - 1);
    struct text text = {0};
    text_puts(&text, finding->message);
    for (size_t i = 0; i < finding->note_count; i++)
        text_printf(&text, "; %s", finding->notes[i].message);
    send(to, kind, index, text_string(&text), text.length);
    text_free(&text);
}

static bool measure_batch(const struct agenda *agenda, size_t index, struct device *gpu, FILE *to)
{
    struct batch batch = agenda->batches.items[index];
    struct sweep_case *cases;
    bool ran = agenda_run(agenda, batch, gpu, &cases) == TCEMU_OK;
    if (!ran)
        send_finding(to, MESSAGE_FAILURE, index, gpu->findings);
    else
        for (size_t i = 0; i < batch.count; i++)
            send(to, MESSAGE_OUTPUTS, batch.first + i, text_string(&cases[i].outputs),
                 cases[i].outputs.length);
    fflush(to);
    agenda_free_cases(cases, batch.count);
    findings_free(gpu->findings);
    return ran;
}

/* Takes batches until none is left or the GPU is lost. A failure ends the sweep for every child: hundreds of
 * faults in a row can leave a GPU unusable. Returns the child's exit status. */
static int work(const struct crew *crew, FILE *to)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("CUDA_CACHE_DISABLE", "1", false); /* thousands of kernels would evict the user's own */
    struct findings findings = {0};
    struct device *gpu;
    if (device_open_gpu_of(crew->agenda->arch, &findings, &gpu) != TCEMU_OK) {
        send_finding(to, MESSAGE_NO_GPU, 0, &findings);
        fflush(to);
        return TCEMU_NO_GPU;
    }
    send(to, MESSAGE_DEVICE, 0, gpu->name, strlen(gpu->name));
    size_t index;
    while (!gpu->lost && (index = atomic_fetch_add(crew->next_batch, 1)) < crew->agenda->batches.count)
        if (!measure_batch(crew->agenda, index, gpu, to))
            *crew->next_batch = crew->agenda->batches.count;
    return fflush(to) == 0 && !ferror(to) ? TCEMU_OK : TCEMU_BAD_INPUT;
}

static void start_child(struct crew *crew, size_t slot)
{
    crew->children[slot] = fork();
    if (crew->children[slot] == 0) {
        interrupt_release();
        _exit(work(crew, crew->files[slot]));
    }
}

static void stop_children(const struct crew *crew)
{
    for (size_t slot = 0; slot < crew->count; slot++)
        if (crew->children[slot] > 0 && kill(crew->children[slot], SIGKILL) == 0)
            waitpid(crew->children[slot], NULL, 0);
}

/* Replaces the child if it ended well and batches are left. */
static void child_ended(struct crew *crew, size_t slot, int status, struct findings *findings)
{
    crew->children[slot] = 0;
    if (interrupt_is_caught()) /* Ctrl-C reaches the children too */
        return;
    if (status == 0 && *crew->next_batch < crew->agenda->batches.count)
        start_child(crew, slot);
    else if (WIFSIGNALED(status))
        report(findings, FINDING_GPU_ERROR, NULL, "a process that drove the GPU was ended: %s",
               strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) == TCEMU_BAD_INPUT)
        report(findings, FINDING_FILE_ERROR, NULL, "cannot write the GPU's outputs to a temporary file");
    else if (status != 0 && WEXITSTATUS(status) != TCEMU_NO_GPU)
        report(findings, FINDING_GPU_ERROR, NULL, "a process that drove the GPU exited with status %d",
               WEXITSTATUS(status));
}

/* An interrupt makes wait() return. It does not wait for a kernel, which may be the reason for it. */
static void supervise(struct crew *crew, struct findings *findings)
{
    for (size_t slot = 0; slot < crew->count; slot++)
        start_child(crew, slot);
    int status;
    for (pid_t child; !interrupt_is_caught() && (child = wait(&status)) > 0;)
        for (size_t slot = 0; slot < crew->count; slot++)
            if (crew->children[slot] == child)
                child_ended(crew, slot, status, findings);
    if (interrupt_is_caught()) {
        stop_children(crew);
        interrupt_report(findings);
    }
}

static void report_failure(const struct agenda *agenda, struct batch batch, const char *why,
                           struct findings *findings)
{
    const struct entry *first = &agenda->entries.items[batch.first], *last = first + batch.count - 1;
    report(findings, FINDING_GPU_ERROR, NULL, "%s: %s", first->part->name, why);
    report_note(findings, NULL, "in the batch from case %u of `%s` to case %u of `%s`", first->number,
                first->form_name, last->number, last->form_name);
}

static void receive(struct agenda *agenda, FILE *from, const char **why_no_gpu, struct findings *findings)
{
    rewind(from);
    for (struct message message; fread(&message, sizeof message, 1, from) == 1;) {
        char *bytes = arena_alloc(&agenda->arena, message.size + 1, 1);
        if (!bytes)
            report_out_of_memory(findings);
        if (!bytes || fread(bytes, 1, message.size, from) != message.size)
            return;
        if (message.kind == MESSAGE_DEVICE) {
            snprintf(agenda->device, sizeof agenda->device, "%s", bytes);
        } else if (message.kind == MESSAGE_NO_GPU) {
            *why_no_gpu = bytes;
        } else if (message.kind == MESSAGE_FAILURE) {
            report_failure(agenda, agenda->batches.items[message.index], bytes, findings);
        } else {
            struct entry *entry = &agenda->entries.items[message.index];
            entry->measured = true;
            entry->size = message.size;
            entry->digest = message.digest;
            entry->bytes = (const uint8_t *)bytes;
        }
    }
}

tcemu_status measure_on_gpu(struct agenda *agenda, unsigned processes, struct findings *findings)
{
    struct crew crew = {.agenda = agenda};
    crew.next_batch =
        mmap(NULL, sizeof *crew.next_batch, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (crew.next_batch == MAP_FAILED)
        return report_out_of_memory(findings);
    size_t wanted = MIN(MIN(processes, MAX_PROCESSES), agenda->batches.count);
    while (crew.count < wanted && (crew.files[crew.count] = tmpfile()) != NULL)
        crew.count++;
    if (crew.count == 0)
        report(findings, FINDING_FILE_ERROR, NULL, "cannot make a temporary file: %s", strerror(errno));

    fflush(NULL);
    supervise(&crew, findings);
    const char *why_no_gpu = "no process could be started";
    for (size_t slot = 0; slot < crew.count; slot++) {
        receive(agenda, crew.files[slot], &why_no_gpu, findings);
        fclose(crew.files[slot]);
    }
    if (*crew.next_batch < agenda->batches.count && findings_status(findings) == TCEMU_OK) {
        report(findings, FINDING_NO_GPU, NULL, "%s", why_no_gpu);
        report_help(findings, "--against FILE checks the emulator against a record made on a GPU; "
                              "--rehearse runs the cases in the emulator alone");
    }
    munmap(crew.next_batch, sizeof *crew.next_batch);
    return findings_status(findings);
}
