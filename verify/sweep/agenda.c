#include "verify/sweep/agenda.h"

#include <inttypes.h>

#include "verify/common/command_line.h"

const struct sweep_part *const sweep_parts[PART_COUNT] = {
    &wgmma_part,     &mma_part,     &ldst_part,   &tmem_ops_part, &warp_mma_part,
    &wmma_move_part, &tma_part,     &tma100_part, &im2col_part,   &bulk_part,
    &tensormap_part, &encoder_part, &warp_part,   &atomic_part,   &mbarrier_part,
    &scalar_part,    &approx_part,  &video_part,  &fault_part};

const char **agenda_form_names(struct agenda *agenda, const struct sweep_part *part)
{
    size_t count = part->form_count();
    const char **names = arena_alloc(&agenda->arena, count, sizeof *names);
    for (size_t form = 0; names && form < count; form++) {
        struct text name = {0};
        part->put_form_name(&name, form);
        names[form] = name.failed ? NULL : arena_string(&agenda->arena, name.data, name.length);
        if (!names[form])
            names = NULL;
        text_free(&name);
    }
    return names;
}

/* A whole name means that form alone, even if other names contain it. */
static bool has_form_named(const struct agenda *agenda, const char *name)
{
    VEC_FOR_EACH (entry, &agenda->entries)
        if (strcmp(entry->form_name, name) == 0)
            return true;
    return false;
}

tcemu_status agenda_generate(struct agenda *agenda, const struct selection *selection,
                             struct findings *findings)
{
    for (size_t i = 0; i < selection->part_count; i++) {
        const struct sweep_part *part = selection->parts[i];
        const char **names = agenda_form_names(agenda, part);
        size_t forms = part->form_count(), cases = selection->cases ? selection->cases : part->cases;
        if (!names)
            return report_out_of_memory(findings);
        for (size_t form = 0; form < forms; form++) {
            if ((selection->form && !strstr(names[form], selection->form)) ||
                !sweep_has_form(part, agenda->arch, form) || sweep_is_risky(part, form) != selection->risky)
                continue;
            struct entry entry = {.part = part, .form_name = names[form], .form = form};
            for (size_t n = 0; n < cases; n++) {
                entry.number = (unsigned)(selection->first_case + n);
                if (!VEC_PUSH(&agenda->entries, entry))
                    return report_out_of_memory(findings);
            }
        }
    }
    return TCEMU_OK;
}

static bool is_selected(const struct selection *selection, const struct entry *entry, bool whole_name)
{
    bool part_selected = false;
    for (size_t i = 0; i < selection->part_count; i++)
        part_selected |= selection->parts[i] == entry->part;
    if (!part_selected || (selection->cases && entry->number - selection->first_case >= selection->cases))
        return false;
    if (whole_name)
        return strcmp(entry->form_name, selection->form) == 0;
    return !selection->form || strstr(entry->form_name, selection->form);
}

static void drop_unselected(struct agenda *agenda, const struct selection *selection)
{
    bool whole_name = selection->form && has_form_named(agenda, selection->form);
    size_t kept = 0, forms_seen = 0;
    struct entry previous = {0};
    VEC_FOR_EACH (entry, &agenda->entries) {
        if (!is_selected(selection, entry, whole_name))
            continue;
        bool same_part = kept > 0 && entry->part == previous.part;
        forms_seen = same_part ? forms_seen + (entry->form != previous.form) : 0;
        previous = *entry;
        if (forms_seen % selection->every == 0)
            agenda->entries.items[kept++] = *entry;
    }
    agenda->entries.count = kept;
}

tcemu_status agenda_select(struct agenda *agenda, const struct selection *selection,
                           struct findings *findings)
{
    drop_unselected(agenda, selection);
    const struct entry *entries = agenda->entries.items;
    for (size_t i = 0; i < agenda->entries.count; i++) {
        /* A fault names its batch, so a risky form has one to itself. */
        bool continues = i > 0 && (!selection->risky || entries[i].form == entries[i - 1].form) &&
                         entries[i].part == entries[i - 1].part && entries[i].form >= entries[i - 1].form &&
                         VEC_LAST(&agenda->batches)->count < entries[i].part->batch_cases;
        if (continues)
            VEC_LAST(&agenda->batches)->count++;
        else if (!VEC_PUSH(&agenda->batches, (struct batch){i, 1}))
            return report_out_of_memory(findings);
    }
    return TCEMU_OK;
}

/* Records depend on this function, so it must never change. */
static struct sweep_case case_of(const struct agenda *agenda, const struct entry *entry)
{
    uint64_t seed = hash_bytes(HASH_START, &agenda->seed, sizeof agenda->seed);
    seed = hash_bytes(seed, entry->form_name, strlen(entry->form_name));
    seed = hash_bytes(seed, &entry->number, sizeof(uint32_t));
    return (struct sweep_case){.form = entry->form, .number = entry->number, .seed = seed};
}

tcemu_status agenda_run(const struct agenda *agenda, struct batch batch, struct device *device,
                        struct sweep_case **cases)
{
    const struct entry *entries = agenda->entries.items + batch.first;
    *cases = calloc(batch.count, sizeof **cases);
    if (!*cases)
        return report_out_of_memory(device->findings);
    for (size_t i = 0; i < batch.count; i++)
        (*cases)[i] = case_of(agenda, &entries[i]);
    tcemu_status status = sweep_run(entries->part, device, *cases, batch.count);
    for (size_t i = 0; i < batch.count && status == TCEMU_OK; i++)
        if ((*cases)[i].outputs.failed)
            status = report_out_of_memory(device->findings);
    device_reset(device);
    return status;
}

void agenda_free_cases(struct sweep_case *cases, size_t count)
{
    for (size_t i = 0; cases && i < count; i++)
        text_free(&cases[i].outputs);
    free(cases);
}

void agenda_help_rerun(const struct agenda *agenda, const struct entry *entry, struct findings *findings)
{
    struct text command = {0};
    text_printf(&command, "tcemu sweep %s --seed %" PRIu64 " --case %u --form", entry->part->name,
                agenda->seed, entry->number);
    put_shell_word(&command, entry->form_name);
    if (!agenda->record)
        text_printf(&command, " --arch %s", arch_devices[agenda->arch].arch);
    if (!agenda->record && sweep_is_risky(entry->part, entry->form))
        text_puts(&command, " --risky");
    if (agenda->rehearsal)
        text_puts(&command, " --rehearse");
    if (agenda->record) {
        text_puts(&command, " --against");
        put_shell_word(&command, agenda->record);
    }
    report_help(findings, "to run only this case: %s", text_string(&command));
    text_free(&command);
}

void agenda_free(struct agenda *agenda)
{
    VEC_FREE(&agenda->entries);
    VEC_FREE(&agenda->batches);
    arena_free(&agenda->arena);
}
