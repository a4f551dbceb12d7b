#include "draw/setting.h"

#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"

static bool read_number(const struct setting *setting, const char *text, size_t length, uint64_t *number)
{
    unsigned base = setting->most == UINT64_MAX && looks_hexadecimal(text, length) ? 16 : 10;
    return parse_integer(text, length, base, number) && *number >= setting->least &&
           *number <= setting->most && *number % MAX(setting->unit, 1) == 0;
}

static bool read_value(const struct setting *setting, const char *text, struct setting_value *value)
{
    if (setting->words) {
        value->number = 0;
        while (setting->words[value->number] && strcasecmp(setting->words[value->number], text) != 0)
            value->number++;
        return setting->words[value->number];
    }
    if (!setting->is_pair)
        return read_number(setting, text, strlen(text), &value->number);
    const char *first = text + strspn(text, "[{("), *comma = strchr(first, ',');
    if (!comma)
        return false;
    size_t length = strlen(comma + 1);
    length -= length > 0 && strchr("]})", comma[length]);
    return read_number(setting, first, (size_t)(comma - first), &value->number) &&
           read_number(setting, comma + 1, length, &value->second);
}

static tcemu_status report_bad_value(const struct setting *setting, const char *text,
                                     struct findings *findings)
{
    struct text legal = {0};
    for (size_t i = 0; setting->words && setting->words[i]; i++)
        text_printf(&legal, "%s%s", i == 0 ? "" : setting->words[i + 1] ? ", " : " or ", setting->words[i]);
    if (setting->unit)
        text_printf(&legal, "a multiple of %" PRIu64, setting->unit);
    else if (!setting->words)
        text_puts(&legal, setting->is_pair ? "two numbers with a comma between, each" : "a number");
    if (setting->most == UINT64_MAX)
        text_puts(&legal, " of at most 64 bits");
    else if (!setting->words)
        text_printf(&legal, " from %" PRIu64 " to %" PRIu64, setting->least, setting->most);
    tcemu_status status = report(findings, FINDING_BAD_INPUT, NULL, "%s cannot be `%s`: it is %s",
                                 setting->name, text, text_string(&legal));
    text_free(&legal);
    return status;
}

tcemu_status setting_read(const struct setting *settings, struct setting_value *values, const char *word,
                          struct findings *findings)
{
    const size_t length = strcspn(word, "=");
    struct suggestion suggestion = suggestion_for(word, length);
    struct text names = {0};
    for (const struct setting *setting = settings; setting->name; setting++, values++) {
        if (word[length] && strlen(setting->name) == length &&
            strncasecmp(setting->name, word, length) == 0) {
            text_free(&names);
            values->is_given = read_value(setting, word + length + 1, values);
            return values->is_given ? TCEMU_OK : report_bad_value(setting, word + length + 1, findings);
        }
        suggestion_offer(&suggestion, setting->name, strlen(setting->name));
        text_printf(&names, " %s=", setting->name);
    }
    tcemu_status status =
        report(findings, FINDING_BAD_INPUT, NULL, "`%s` is no setting of this layout", word);
    report_note(findings, NULL, "it takes%s", names.length ? text_string(&names) : " none");
    if (word[length])
        suggestion_help(&suggestion, findings);
    text_free(&names);
    return status;
}
