/* What ties a module's kernels, functions and variables together. */
#include "ptx/module.h"

#include <dlfcn.h>

#include "ptx/insns/builtin.h"
#include "ptx/special.h"

enum { DYNAMIC_ALIGNMENT = 16, UNUSED = 0, USED = 1 };

void module_destroy(tcemu_module *module)
{
    VEC_FOR_EACH (variable, &module->variables)
        global_free(module->global, (*variable)->location);
    module_free_parser(module);
    VEC_FREE(&module->functions);
    VEC_FREE(&module->kernels);
    VEC_FREE(&module->variables);
    VEC_FREE(&module->shared_variables);
    arena_free(&module->arena);
    free(module->text);
    free(module);
}

struct function *module_function_at(const tcemu_module *module, uint64_t address)
{
    uint64_t index = (address - FUNCTION_ADDRESSES) / FUNCTION_SPACING;
    return address % FUNCTION_SPACING == 0 && index < module->functions.count ? module->functions.items[index]
                                                                              : NULL;
}

const char *readable_name(struct arena *arena, const char *name, bool drop_scopes)
{
    enum { LONGEST_NAME = 100 };
    char *(*demangle)(const char *, char *, size_t *, int *);
    void *symbol = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    memcpy(&demangle, &symbol, sizeof demangle);
    char *demangled = demangle && strncmp(name, "_Z", 2) == 0 ? demangle(name, NULL, NULL, NULL) : NULL;
    const char *shown = demangled ? demangled : name, *colon = strrchr(shown, ':');
    if (drop_scopes && colon)
        shown = colon + 1;
    char *kept = arena_string(arena, shown, strnlen(shown, LONGEST_NAME));
    if (kept && shown[strlen(kept)])
        memset(kept + LONGEST_NAME - 3, '.', 3);
    free(demangled);
    return kept ? kept : name;
}

struct search {
    VEC(struct function *) found;
    bool needs_heap, out_of_memory;
};

static void reach(struct search *search, struct function *function)
{
    VEC_FOR_EACH (known, &search->found)
        if (*known == function)
            return;
    if (function->is_defined && !VEC_PUSH(&search->found, function))
        search->out_of_memory = true;
    const struct builtin *builtin = function->is_defined ? NULL : find_builtin(function->name);
    search->needs_heap |= builtin && builtin->needs_heap;
}

static void scan(struct kernel *kernel, const struct insn *insn, struct search *search)
{
    const tcemu_module *module = kernel->module;
    kernel->uses_tensor_cores |= (insn->form->flags & FORM_TENSOR_CORE) != 0;
    kernel->has_mma |= insn->form->flags & FORM_MMA || strncmp(insn->form->syntax, "tcgen05.mma", 11) == 0;
    if (insn->form == &special_register_form) {
        kernel->uses_reserved_shared |= special_register_is_reserved_shared(insn->operands[1].value);
        kernel->uses_grid_id |= special_register_is_grid_id(insn->operands[1].value);
    }
    if (insn->form == &shared_address_form)
        kernel->shared_offsets[insn->operands[1].value] = USED;
    if (insn->form->operands[0] != 'c')
        return;
    if (insn->operands[1].kind == OPERAND_CONSTANT) {
        reach(search, module_function_at(module, (uint64_t)insn->operands[1].value));
        return;
    }
    VEC_FOR_EACH (function, &module->functions)
        if ((*function)->address_taken && !(*function)->is_kernel)
            reach(search, *function);
}

/* Static variables come first, in the order declared. Every extern one is the start of what follows. */
static void lay_out_shared(struct kernel *kernel)
{
    const tcemu_module *module = kernel->module;
    struct arena *arena = &kernel->module->arena;
    uint64_t end = SHARED_START, dynamic_alignment = DYNAMIC_ALIGNMENT;
    const char *dynamic_name = "dynamic shared memory";
    for (size_t i = 0; i < module->shared_variables.count; i++) {
        const struct variable *variable = module->shared_variables.items[i];
        if (kernel->shared_offsets[i] == UNUSED)
            continue;
        if (variable->is_extern) {
            dynamic_alignment = MAX(dynamic_alignment, variable->alignment);
            dynamic_name = readable_name(arena, variable->name, true);
            continue;
        }
        kernel->shared_offsets[i] = (uint32_t)align_up(end, variable->alignment);
        end = MIN(kernel->shared_offsets[i] + variable->size, UINT64_C(1) << RANK_SHIFT);
        kernel->regions[kernel->region_count++] = (struct region){
            readable_name(arena, variable->name, true), kernel->shared_offsets[i], (uint32_t)variable->size};
    }
    kernel->info.static_shared_bytes = end - SHARED_START;
    kernel->dynamic_start = (uint32_t)align_up(end, dynamic_alignment);
    kernel->regions[kernel->region_count++] = (struct region){dynamic_name, kernel->dynamic_start, 0};
    for (size_t i = 0; i < module->shared_variables.count; i++)
        if (module->shared_variables.items[i]->is_extern)
            kernel->shared_offsets[i] = kernel->dynamic_start;
}

bool kernel_link(struct kernel *kernel)
{
    struct arena *arena = &kernel->module->arena;
    size_t shared_count = kernel->module->shared_variables.count;
    kernel->shared_offsets = arena_alloc(arena, shared_count, sizeof *kernel->shared_offsets);
    kernel->regions = arena_alloc(arena, shared_count + 1, sizeof *kernel->regions);
    if (!kernel->shared_offsets || !kernel->regions)
        return false;

    struct search search = {0};
    reach(&search, kernel->function);
    for (size_t i = 0; i < search.found.count; i++) {
        const struct function *function = search.found.items[i];
        for (size_t k = 0; k < function->insn_count; k++)
            scan(kernel, &function->insns[k], &search);
    }
    kernel->reachable_count = search.found.count;
    kernel->reachable = arena_copy(arena, search.found.items, search.found.count, sizeof *kernel->reachable);
    VEC_FREE(&search.found);
    kernel->shown_name = readable_name(arena, kernel->info.name, false);
    kernel->info.local_bytes = kernel->function->frame_bytes;
    lay_out_shared(kernel);
    return kernel->reachable && !search.out_of_memory &&
           (!search.needs_heap || device_heap_reserve(kernel->module->global));
}

uint32_t kernel_fingerprint(const struct kernel *kernel)
{
    const struct function *function = kernel->function;
    uint64_t hash = HASH_START;
    for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count; insn++) {
        if (!*insn->form->syntax)
            continue;
        hash = hash_bytes(hash, insn->spelling->text, strlen(insn->spelling->text));
        for (unsigned i = 0; insn->is_scalar && i < insn->operand_count; i++)
            if (insn->operands[i].kind == OPERAND_CONSTANT)
                hash = hash_bytes(hash, &insn->operands[i].value, sizeof insn->operands[i].value);
    }
    return (uint32_t)(hash >> 32);
}
