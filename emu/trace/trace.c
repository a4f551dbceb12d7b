#include "trace/trace.h"

#include "base/suggest.h"

char *trace_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup(".");
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    VEC_FREE(&trace->buffers);
    VEC_FREE(&trace->freed);
    VEC_FREE(&trace->arrays);
    VEC_FREE(&trace->areas);
    VEC_FREE(&trace->contents);
    VEC_FREE(&trace->steps);
    VEC_FREE(&trace->final_checks);
    VEC_FREE(&trace->carried);
    VEC_FREE(&trace->symbols);
    arena_free(&trace->arena);
    free(trace);
}

const struct buffer *trace_find_buffer(const struct trace *trace, const char *name)
{
    VEC_FOR_EACH (buffer, &trace->buffers)
        if (strcmp((*buffer)->name, name) == 0)
            return *buffer;
    return NULL;
}

const struct register_array *trace_find_array(const struct trace *trace, const char *name)
{
    VEC_FOR_EACH (array, &trace->arrays)
        if (strcmp((*array)->name, name) == 0)
            return *array;
    return NULL;
}

const struct tmem_area *trace_find_area(const struct trace *trace, const char *name)
{
    VEC_FOR_EACH (area, &trace->areas)
        if (strcmp(area->name, name) == 0)
            return area;
    return NULL;
}

const struct register_array *trace_array_of(const struct trace *trace, unsigned register_number)
{
    VEC_FOR_EACH (array, &trace->arrays)
        if (register_number - (*array)->first < (*array)->count)
            return *array;
    return NULL;
}

const struct step *trace_first_step(const struct trace *trace, enum op_kind kind)
{
    VEC_FOR_EACH (step, &trace->steps)
        if ((*step)->kind == STEP_OP && (*step)->op.kind == kind)
            return *step;
    return NULL;
}

void data_copy(const struct data *data, uint64_t offset, void *to, uint64_t size)
{
    if (data->bytes)
        memcpy(to, data->bytes + offset, size);
    else
        memset(to, POISON_BYTE, size);
}

tcemu_status trace_report_unknown_name(const struct trace *trace, const char *name, struct findings *findings)
{
    struct suggestion suggestion = suggestion_for(name, strlen(name));
    VEC_FOR_EACH (buffer, &trace->buffers)
        suggestion_offer(&suggestion, (*buffer)->name, strlen((*buffer)->name));
    VEC_FOR_EACH (array, &trace->arrays)
        suggestion_offer(&suggestion, (*array)->name, strlen((*array)->name));
    VEC_FOR_EACH (area, &trace->areas)
        suggestion_offer(&suggestion, area->name, strlen(area->name));
    if (trace->arch == ARCH_SM100A)
        suggestion_offer(&suggestion, "tmem", strlen("tmem"));
    tcemu_status status =
        report(findings, FINDING_BAD_INPUT, NULL, "%s has no buffer%s named `%s`", trace->name,
               trace->arch == ARCH_SM100A ? ", registers or TMEM columns" : " or registers", name);
    suggestion_help(&suggestion, findings);
    return status;
}
