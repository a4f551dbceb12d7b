/* Subcommands: their options, their help, and how their findings are shown. */
#pragma once

#include <jansson.h>

#include "api/context.h"

struct cli_option {
    const char *name;     /* without the dashes */
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
};

/* Options that mean the same for every command that has them. They are applied to the context. */
enum shared_options {
    OPTION_ARCH = 1 << 0,
    OPTION_JSON = 1 << 1,
    OPTIONS_EXECUTION = 1 << 2, /* --no-check, --schedule, and those that choose findings */
    OPTIONS_GRID = 1 << 3,      /* --threads, --sms, --max-steps */
    OPTION_RECORD = 1 << 4,
    OPTIONS_RECORD_CHOICE = 1 << 5, /* --record-launch, --record-block */
    OPTION_JUNIT = 1 << 6,
    OPTION_HTML = 1 << 7,
    OPTIONS_LAUNCH_CHOICE = 1 << 8, /* --kernel, --launches, --once */
    OPTION_ALLOW_FILES = 1 << 9,
    OPTIONS_TIMING = 1 << 10, /* --timing, --profile, --cold-l2, --timeline */
    OPTION_SARIF = 1 << 11,
};

struct cli_setting {
    const char *name, *value;
    const char *flag; /* the option that stands for it, if that takes no value */
};

struct cli {
    tcemu_context *context;
    struct findings *findings; /* the context's; shown, and written to --json, when the command returns */
    char **argv;               /* the whole command line */
    char **operands;           /* ends with NULL */
    size_t operand_count;
    VEC(struct cli_setting) given;    /* every option, in order; a flag has the value "" */
    VEC(struct cli_setting) settings; /* those passed to tcemu_set_option */
    json_t *members;                  /* the command's own members of the JSON report */
    bool skips_json;                  /* --json is not written, as it may name an input */
    size_t told;                      /* findings that another process has shown, or that are not to be */
    bool sums_up;                     /* the findings are counted in a last line */
    bool misused;                     /* the command line was wrong */
};

struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *details; /* more help, or NULL */
    unsigned shared_options;
    const struct cli_option *options; /* ends with a zeroed row; or NULL */
    bool stops_at_operand;            /* what follows the first operand is not for tcemu */
    bool takes_any_options;           /* it gets the command line unparsed, to hand over */
    int (*run)(struct cli *cli);      /* returns the exit status */
};

/* `commands` ends with NULL. Returns the exit status. */
int cli_main(const struct command *const *commands, int argc, char **argv);

/* The last value given for an option, or NULL. */
const char *cli_value(const struct cli *cli, const char *name);

/* Reads a numeric option, leaving `value` alone if it was not given. */
tcemu_status cli_number(struct cli *cli, const char *name, uint64_t least, uint64_t most, uint64_t *value);

/* Reports bad usage, with a pointer to the command's help. */
PRINTF_LIKE(2) tcemu_status cli_usage_error(struct cli *cli, const char *format, ...);
