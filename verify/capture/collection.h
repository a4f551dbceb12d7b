/* Has the launches of a program captured. */
#pragma once

#include "cli/command.h"
#include "verify/capture/folder.h"

/* The launches that the command line chooses. */
struct launch_choice {
    const char *kernel; /* part of the name; or NULL */
    uint64_t first, last;
};

tcemu_status launch_choice_read(struct launch_choice *self, struct cli *cli);

struct collection {
    struct folder scratch, saved; /* the second is open only if captures are to be kept */
    struct text script;           /* for sh -c: runs its arguments on the GPU, under the shim */
};

/* Sets the environment up for the script. `save_in` may be NULL. Close the collection even if this fails. */
tcemu_status collection_open(struct collection *self, const char *save_in, struct cli *cli);
void collection_close(struct collection *self);

/* Has each launch clocked that many times, in place of being captured. */
tcemu_status collection_set_rounds(uint64_t rounds, struct findings *findings);

static inline const char *collection_folder(const struct collection *self)
{
    return self->saved.path ? self->saved.path : self->scratch.path;
}

/* Once the script has ended: adds a path for each launch that was chosen, even if its capture is missing, and
 * counts all the launches. */
tcemu_status collection_list(const struct collection *self, struct paths *paths, uint64_t *launches,
                             struct findings *findings);

/* Runs the command's operands under the script, and lists their launches. It is an error if there is none,
 * unless the run was interrupted. */
tcemu_status collection_run_program(const struct collection *self, struct cli *cli, struct paths *paths,
                                    int *exit_status);
