#include "timing/profile.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/suggest.h"

#define HEADING "tcemu-profile"

const struct parameter profile_parameters[] = {
#define PARAMETER(member, kind, least, meaning) \
    {#member, offsetof(struct profile, member), PARAMETER_##kind, least, meaning},
#include "timing/parameters.def"
#undef PARAMETER
};
const size_t profile_parameter_count = ARRAY_SIZE(profile_parameters);

/* The files of emu/timing/profiles. A line is a string, since C need not allow one as long as a file. */
static const struct built_in {
    const char *name;
    const char *const *lines;
} built_ins[] = {
#include "emu/timing/profiles.inc"
};

const struct parameter *find_parameter(const char *name, size_t length)
{
    for (size_t i = 0; i < profile_parameter_count; i++)
        if (strncasecmp(profile_parameters[i].name, name, length) == 0 && !profile_parameters[i].name[length])
            return &profile_parameters[i];
    return NULL;
}

const char *default_profile_name(enum arch arch)
{
    return arch == ARCH_SM90A ? "h100" : "b200";
}

static const struct built_in *find_built_in(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(built_ins); i++)
        if (strcasecmp(built_ins[i].name, name) == 0)
            return &built_ins[i];
    return NULL;
}

bool profile_is_built_in(const char *name)
{
    return find_built_in(name) != NULL;
}

struct reader {
    struct profile *profile;
    struct findings *findings;
    struct place place;
    bool has_heading, has_figures;
    bool is_built_in;
};

static tcemu_status read_built_in(struct profile *profile, const struct built_in *built_in,
                                  struct findings *findings);

/* The program under `tcemu run` may have chosen a locale with a decimal comma. */
static bool read_number(const char *text, double *value)
{
    char *end = NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *value = plain ? strtod_l(text, &end, plain) : strtod(text, &end);
    if (plain)
        freelocale(plain);
    return end != text && !*end;
}

static tcemu_status read_heading(struct reader *self, const char *key, const char *value)
{
    double format = 0;
    self->has_heading = true;
    if (strcasecmp(key, HEADING) != 0 || !read_number(value, &format) || format < 1)
        return report(self->findings, FINDING_BAD_INPUT, &self->place,
                      "a profile starts with `" HEADING " %d`", PROFILE_FORMAT);
    return format <= PROFILE_FORMAT
               ? TCEMU_OK
               : report(self->findings, FINDING_BAD_INPUT, &self->place,
                        "this profile has format %s, and this tcemu reads only %d", value, PROFILE_FORMAT);
}

static tcemu_status read_base(struct reader *self, const char *value)
{
    const struct built_in *base = find_built_in(value);
    if (self->has_figures)
        return report(self->findings, FINDING_BAD_INPUT, &self->place, "`base` comes once, before all else");
    if (!base)
        return report(self->findings, FINDING_BAD_INPUT, &self->place,
                      "the base is h100, h200 or b200, not `%s`", value);
    if (self->is_built_in && strcmp(base->name, self->place.file) == 0) /* that line is for a user's copy */
        return TCEMU_OK;
    const tcemu_status status = read_built_in(self->profile, base, self->findings);
    snprintf(self->profile->name, sizeof self->profile->name, "%s", basename(self->place.file));
    snprintf(self->profile->standing, sizeof self->profile->standing, "based on %s", base->name);
    return status;
}

static tcemu_status read_figure(struct reader *self, const char *key, const char *value)
{
    const struct parameter *parameter = find_parameter(key, strlen(key));
    if (!parameter) {
        struct suggestion suggestion = suggestion_for(key, strlen(key));
        for (size_t i = 0; i < profile_parameter_count; i++)
            suggestion_offer(&suggestion, profile_parameters[i].name, strlen(profile_parameters[i].name));
        report(self->findings, FINDING_BAD_INPUT, &self->place, "a profile has no parameter `%s`", key);
        suggestion_help(&suggestion, self->findings);
        return TCEMU_BAD_INPUT;
    }
    double *figure = parameter_in(self->profile, parameter);
    if (read_number(value, figure) && *figure >= parameter->least && *figure <= LARGEST_PARAMETER)
        return TCEMU_OK;
    return report(self->findings, FINDING_BAD_INPUT, &self->place, "%s is a number from %g to %.0f, not `%s`",
                  parameter->name, parameter->least, LARGEST_PARAMETER, value);
}

/* KEY [=] VALUE [# comment] */
static tcemu_status read_line(struct reader *self, const char *line, size_t length)
{
    char key[256];
    self->place.line++;
    self->place.line_start = line;
    self->place.column = 1 + (unsigned)strspn(line, " \t");
    length = MIN(length, strcspn(line, "#"));
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    if (!length)
        return TCEMU_OK;
    snprintf(key, sizeof key, "%.*s", (int)(length + 1 - self->place.column), line + self->place.column - 1);
    char *key_end = key + strcspn(key, " \t=:"), *value = key_end + strspn(key_end, " \t=:");
    *key_end = '\0';

    if (!self->has_heading)
        return read_heading(self, key, value);
    const bool is_base = strcasecmp(key, "base") == 0;
    tcemu_status status = TCEMU_OK;
    if (is_base)
        status = read_base(self, value);
    else if (!self->has_figures)
        status =
            report(self->findings, FINDING_BAD_INPUT, &self->place,
                   "first name the profile that has what this one leaves out: `base = h100`, h200 or b200");
    else if (strcasecmp(key, "name") == 0)
        snprintf(self->profile->name, sizeof self->profile->name, "%s", value);
    else if (strcasecmp(key, "standing") == 0)
        snprintf(self->profile->standing, sizeof self->profile->standing, "%s", value);
    else if (strcasecmp(key, "arch") == 0)
        status = arch_parse(value, &self->profile->arch, self->findings, &self->place);
    else
        status = read_figure(self, key, value);
    self->has_figures = true;
    return status;
}

static tcemu_status read_built_in(struct profile *profile, const struct built_in *built_in,
                                  struct findings *findings)
{
    struct reader reader = {profile, findings, {.file = built_in->name}, .is_built_in = true};
    tcemu_status status = TCEMU_OK;
    for (const char *const *line = built_in->lines; *line && status == TCEMU_OK; line++)
        status = read_line(&reader, *line, strlen(*line));
    return status;
}

static tcemu_status read_file(struct profile *profile, const char *path, struct findings *findings)
{
    struct text text = {0};
    struct reader reader = {profile, findings, .place.file = path};
    tcemu_status status = file_read(path, &text, findings);
    if (status != TCEMU_OK && access(path, F_OK) != 0)
        report_help(findings, "a profile is h100, h200, b200 or a file");
    text_normalise(&text);
    for (const char *line = text_string(&text); *line && status == TCEMU_OK;) {
        const size_t length = strcspn(line, "\n");
        status = read_line(&reader, line, length);
        line += length + (line[length] != '\0');
    }
    if (status == TCEMU_OK && !reader.has_figures)
        status = report(findings, FINDING_BAD_INPUT, &(struct place){.file = path}, "this profile is empty");
    text_free(&text);
    return status;
}

tcemu_status profile_load(struct profile *profile, const char *name, struct findings *findings)
{
    const struct built_in *built_in = find_built_in(name);
    *profile = (struct profile){0};
    return built_in ? read_built_in(profile, built_in, findings) : read_file(profile, name, findings);
}
