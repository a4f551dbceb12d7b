/* Folders of captures. */
#pragma once

#include <sys/types.h>

#include "base/finding.h"
#include "base/text.h"

/* A zeroed one is not open. */
struct folder {
    char *path;    /* absolute */
    pid_t cleaner; /* of a temporary one: it removes the folder once this process lets go of `leash` */
    int leash;
};

/* A folder that goes with this process, however that ends. */
tcemu_status folder_open_temporary(struct folder *self, struct findings *findings);

/* Creates the folder if it is missing, and refuses one that has captures already. */
tcemu_status folder_open_for_saving(struct folder *self, const char *path, struct findings *findings);

void folder_close(struct folder *self);

struct paths {
    VEC(char *) list;
};

/* Adds the captures in a folder, in the order of their launches. A path that is no folder is added itself. */
tcemu_status paths_add_captures(struct paths *self, const char *path, struct findings *findings);
void paths_free(struct paths *self);
