/* The scalar part of `tcemu sweep`. */
#include <inttypes.h>
#include <stdio.h>

#include "verify/scalar/bounds.h"
#include "verify/scalar/inputs.h"
#include "verify/scalar/kernel.h"
#include "verify/sweep/sweep.h"

struct kernel_name {
    char text[32];
};

/* The cases of a form share the kernel of the first, unless it has a constant from the seed. */
static size_t kernel_owner(const struct sweep_case *cases, size_t index)
{
    if (!scalar_form_has(scalar_form_at(cases[index].form), "lop3"))
        while (index > 0 && cases[index - 1].form == cases[index].form)
            index--;
    return index;
}

static struct kernel_name kernel_name(size_t index)
{
    struct kernel_name name;
    snprintf(name.text, sizeof name.text, "case%zu", index);
    return name;
}

static size_t form_count(void)
{
    return scalar_form_count(ARCH_SM100A);
}

static bool has_form(enum arch arch, size_t form)
{
    return form < scalar_form_count(arch);
}

static void put_form_name(struct text *text, size_t form)
{
    const struct scalar_form *scalar = scalar_form_at(form);
    bool is_extreme = scalar_form_has(scalar, "min") || scalar_form_has(scalar, "max");
    text_printf(text, "%s%s", scalar->spelling, is_extreme && scalar->source_count == 3 ? " of three" : "");
}

static void excuse_errors(const struct scalar_form *form, struct sweep_case *sweep_case)
{
    unsigned bytes = sweep_case->output_bytes;
    for (size_t i = 0; i < sweep_case->outputs.length / bytes; i++) {
        uint64_t sources[SCALAR_MAX_SOURCES];
        char *output = sweep_case->outputs.data + i * bytes;
        scalar_input(form, sweep_case, i, sources);
        store_bytes(output, scalar_excuse_error(form, sources, load_bytes(output, bytes)), bytes);
    }
}

/* Device memory for the largest case, and a host copy of its inputs. */
struct buffers {
    uint64_t inputs, outputs;
    uint64_t *host;
};

static void run_case(struct device *device, struct device_module *module, const char *kernel,
                     struct buffers *buffers, struct sweep_case *sweep_case)
{
    const struct scalar_form *form = scalar_form_at(sweep_case->form);
    size_t count = scalar_input_count(form, sweep_case), words = count * form->source_count;
    for (size_t i = 0; i < count; i++)
        scalar_input(form, sweep_case, i, buffers->host + i * form->source_count);
    for (size_t i = 0; i < words; i++)
        buffers->host[i] = ~buffers->host[i];

    tcemu_launch_config config = {.grid = {(unsigned)count / SCALAR_BLOCK_THREADS, 1, 1},
                                  .block = {SCALAR_BLOCK_THREADS, 1, 1}};
    device_write(device, buffers->inputs, buffers->host, 8 * words);
    device_launch(device, module, kernel, &config, (void *[]){&buffers->inputs, &buffers->outputs});
    sweep_read_outputs(device, sweep_case, buffers->outputs, count * scalar_outputs_per_input(form),
                       type_bytes(form->result));
    if (device->status == TCEMU_OK && form->row->flags & FORM_APPROXIMATE)
        excuse_errors(form, sweep_case);
}

static tcemu_status run(struct device *device, struct sweep_case *cases, size_t count)
{
    struct text ptx = {0};
    size_t most_bytes = 1;
    scalar_put_header(&ptx, device->arch);
    for (size_t i = 0; i < count; i++) {
        const struct scalar_form *form = scalar_form_at(cases[i].form);
        if (kernel_owner(cases, i) == i)
            scalar_put_kernel(&ptx, kernel_name(i).text, form, cases[i].seed & 0xff);
        most_bytes = MAX(most_bytes, 8 * scalar_input_count(form, &cases[i]) * form->source_count);
    }
    struct buffers buffers = {device_alloc(device, most_bytes), device_alloc(device, most_bytes),
                              calloc(most_bytes, 1)};
    bool out_of_memory = ptx.failed || !buffers.host;
    if (!out_of_memory) {
        struct device_module *module = device_load_ptx(device, "scalar.ptx", text_string(&ptx));
        for (size_t i = 0; i < count && device->status == TCEMU_OK; i++)
            run_case(device, module, kernel_name(kernel_owner(cases, i)).text, &buffers, &cases[i]);
    }
    free(buffers.host);
    text_free(&ptx);
    return out_of_memory ? report_out_of_memory(device->findings) : device->status;
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    const struct scalar_form *form = scalar_form_at(sweep_case->form);
    uint64_t sources[SCALAR_MAX_SOURCES];
    scalar_input(form, sweep_case, output / scalar_outputs_per_input(form), sources);
    if (output % scalar_outputs_per_input(form) == 0)
        text_puts(text, "the result for");
    else
        text_puts(text, form->sets_carry ? "the carry for" : "the second predicate for");
    for (unsigned i = 0; i < form->source_count; i++)
        text_printf(text, "%s %s0x%0*" PRIx64, i ? "," : "",
                    form->sources[i].role == ROLE_CARRY ? "carry " : "",
                    (int)(type_bits(form->sources[i].type) + 3) / 4, sources[i]);
    text_puts(text, "\n");
    if (form->row->flags & FORM_APPROXIMATE)
        text_puts(text, "all ones stand for any result within the ISA's error bound\n");
}

const struct sweep_part scalar_part = {
    .name = "scalar",
    .revision = 1,
    .cases = 2,
    .batch_cases = 128,
    .has_form = has_form,
    .form_count = form_count,
    .put_form_name = put_form_name,
    .run = run,
    .describe = describe,
};
