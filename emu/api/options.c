#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "api/context.h"
#include "base/number.h"
#include "base/suggest.h"

static tcemu_status set_arch(tcemu_context *context, const char *value)
{
    tcemu_status status = arch_parse(value, &context->arch, &context->findings, NULL);
    context->arch_is_fixed |= status == TCEMU_OK;
    return status;
}

static tcemu_status set_profile(tcemu_context *context, const char *value)
{
    struct profile profile;
    tcemu_status status = profile_load(&profile, value, &context->findings);
    if (status == TCEMU_OK) {
        context->profile = profile;
        context->profile_is_fixed = context->options.timing = true;
    }
    return status;
}

static tcemu_status add_suppression(tcemu_context *context, const char *value)
{
    return suppressions_add(&context->options.suppressions, value, &context->findings);
}

static tcemu_status read_suppressions(tcemu_context *context, const char *value)
{
    return suppressions_read(&context->options.suppressions, value, &context->findings);
}

static tcemu_status set_record(tcemu_context *context, const char *value)
{
    char *path = strdup(value);
    if (!path)
        return report_out_of_memory(&context->findings);
    free(context->options.record);
    context->options.record = path;
    context->recorded = false;
    return TCEMU_OK;
}

static tcemu_status set_kernel(tcemu_context *context, const char *value)
{
    free(context->choice.kernel);
    context->choice.kernel = strdup(value);
    return context->choice.kernel ? TCEMU_OK : report_out_of_memory(&context->findings);
}

static tcemu_status set_launches(tcemu_context *context, const char *value)
{
    if (parse_range(value, &context->choice.first, &context->choice.last))
        return TCEMU_OK;
    return report(&context->findings, FINDING_BAD_INPUT, NULL,
                  "launches is N, FIRST-LAST or FIRST-, counted from 1; not `%s`", value);
}

static tcemu_status allow_files(tcemu_context *context, const char *value)
{
    char *folder = realpath(value, NULL);
    struct stat file;
    if (!folder || stat(folder, &file) != 0 || !S_ISDIR(file.st_mode)) {
        free(folder);
        return report(&context->findings, FINDING_FILE_ERROR, NULL,
                      "allow-files takes a folder, which `%s` is not", value);
    }
    free(context->options.allowed_folder);
    context->options.allowed_folder = folder;
    return TCEMU_OK;
}

static tcemu_status set_record_block(tcemu_context *context, const char *value)
{
    uint64_t id[3] = {0};
    const char *at = value + strspn(value, "( ");
    for (size_t axis = 0; axis < 3; axis++) {
        size_t length = strcspn(at, ",) ");
        if (!parse_integer(at, length, 10, &id[axis]) || id[axis] > INT32_MAX)
            break;
        at += length + strspn(at + length, ",) ");
        if (!*at) {
            context->options.record_block = (tcemu_dim){(unsigned)id[0], (unsigned)id[1], (unsigned)id[2]};
            return TCEMU_OK;
        }
    }
    return report(&context->findings, FINDING_BAD_INPUT, NULL, "record-block is x, x,y or x,y,z, not `%s`",
                  value);
}

#define MEMBER(member) .offset = offsetof(tcemu_context, member), .size = sizeof(((tcemu_context *)0)->member)
#define NUMBER(member, low, high) MEMBER(member), .least = low, .most = high
#define SWITCH(member) MEMBER(member), .is_switch = true

static const struct option {
    const char *name;
    tcemu_status (*set)(tcemu_context *context, const char *value); /* NULL for a number or a switch */
    size_t offset, size;
    uint64_t least, most;
    bool is_switch;
    bool needs_timing; /* it would do nothing without, so "yes" turns that on */
} options[] = {
    {"arch", .set = set_arch},
    {"check", SWITCH(options.check)},
    {"pedantic", SWITCH(options.pedantic)},
    {"werror", SWITCH(options.werror)},
    {"suppress", .set = add_suppression},
    {"suppressions", .set = read_suppressions},
    {"allow-files", .set = allow_files},
    {"timing", SWITCH(options.timing)},
    {"timeline", SWITCH(options.timeline), .needs_timing = true},
    {"cold-l2", SWITCH(options.cold_l2), .needs_timing = true},
    {"profile", .set = set_profile},
    {"threads", NUMBER(options.threads, 1, 1024)},
    {"sms", NUMBER(sms, 1, 1024)},
    {"schedule", NUMBER(options.schedule, 0, UINT64_MAX)},
    {"max-steps", NUMBER(options.max_steps, 1, INT64_MAX)},
    {"sample", NUMBER(options.sample, 1, INT64_MAX)},
    {"kernel", .set = set_kernel},
    {"launches", .set = set_launches},
    {"once", SWITCH(choice.once)},
    {"record", .set = set_record},
    {"record-launch", NUMBER(options.record_launch, 1, INT64_MAX)},
    {"record-block", .set = set_record_block},
};

static tcemu_status set_switch(tcemu_context *context, const struct option *option, const char *value)
{
    const bool is_on = strcasecmp(value, "yes") == 0;
    if (!is_on && strcasecmp(value, "no") != 0)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "%s is yes or no, not `%s`", option->name,
                      value);
    store_bytes((char *)context + option->offset, is_on, option->size);
    context->options.timing |= is_on && option->needs_timing;
    return TCEMU_OK;
}

static tcemu_status set_number(tcemu_context *context, const struct option *option, const char *value)
{
    uint64_t number;
    if (!parse_integer(value, strlen(value), 10, &number) || number < option->least || number > option->most)
        return report(&context->findings, FINDING_BAD_INPUT, NULL,
                      "%s is a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`", option->name,
                      option->least, option->most, value);
    store_bytes((char *)context + option->offset, number, option->size);
    return TCEMU_OK;
}

tcemu_status tcemu_set_option(tcemu_context *context, const char *name, const char *value)
{
    struct suggestion suggestion = suggestion_for(name, strlen(name));
    for (const struct option *option = options; option < options + ARRAY_SIZE(options); option++) {
        if (strcmp(option->name, name) == 0) {
            tcemu_status status = option->set         ? option->set(context, value)
                                  : option->is_switch ? set_switch(context, option, value)
                                                      : set_number(context, option, value);
            context_use_arch(context, context->arch);
            return status;
        }
        suggestion_offer(&suggestion, option->name, strlen(option->name));
    }
    tcemu_status status =
        report(&context->findings, FINDING_BAD_INPUT, NULL, "there is no option `%s`", name);
    suggestion_help(&suggestion, &context->findings);
    return status;
}
