/* One run of the sweep: which cases, what the GPU made of them, and how the emulator compares. */
#pragma once

#include "verify/sweep/sweep.h"

enum { PART_COUNT = 19 };

/* In the order in which they run. */
extern const struct sweep_part *const sweep_parts[PART_COUNT];

struct selection {
    const struct sweep_part *parts[PART_COUNT];
    size_t part_count;
    const char *form;    /* a form's name, or a piece of several; NULL for all */
    bool risky;          /* make the forms that may fault a GPU, and not the others */
    uint64_t every;      /* take one in this many of those forms */
    uint64_t first_case; /* of each form */
    uint64_t cases;      /* of each form; 0 for as many as the part or the record has */
};

/* A case, and the GPU's outputs. */
struct entry {
    const struct sweep_part *part;
    const char *form_name;
    size_t form;
    unsigned number;
    bool measured;
    size_t size;
    uint64_t digest;
    const uint8_t *bytes; /* NULL if only the digest was kept */
};

/* Consecutive entries of one part, which run together. */
struct batch {
    size_t first, count;
};

/* A zeroed agenda is empty. */
struct agenda {
    enum arch arch;
    uint64_t seed;
    char device[128];
    const char *record; /* the file that the GPU's outputs came from, or NULL */
    bool rehearsal;     /* there are none: only the emulator runs */
    VEC(struct entry) entries;
    VEC(struct batch) batches;
    struct arena arena;
};

/* The names of all the forms of a part, kept in the agenda. NULL when out of memory. */
const char **agenda_form_names(struct agenda *agenda, const struct sweep_part *part);

/* Adds the cases that the agenda's architecture has in every selected part. */
tcemu_status agenda_generate(struct agenda *agenda, const struct selection *selection,
                             struct findings *findings);

/* Drops the entries that are not selected and groups the rest into batches. */
tcemu_status agenda_select(struct agenda *agenda, const struct selection *selection,
                           struct findings *findings);

/* Runs a batch. `*cases` gets one case for each entry, and is for agenda_free_cases even after a failure. */
tcemu_status agenda_run(const struct agenda *agenda, struct batch batch, struct device *device,
                        struct sweep_case **cases);
void agenda_free_cases(struct sweep_case *cases, size_t count);

/* Makes the command that runs only this entry the help of the latest finding. */
void agenda_help_rerun(const struct agenda *agenda, const struct entry *entry, struct findings *findings);

void agenda_free(struct agenda *agenda);
