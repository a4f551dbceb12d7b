/* The estimates of timed launches, as text and as a timeline in Chrome's Trace Event Format. */
#include "report/forms.h"

enum { MOST_SHOWN_STALLS = 6, MOST_SHOWN_RESOURCES = 4 };

/* Smaller stalls are left out, and so are warps that have nothing to do but wait for the rest. */
#define LEAST_SHARE 0.03
#define IDLE_SHARE 0.9

static void put_grouped(struct text *text, const char *before, json_int_t number)
{
    json_int_t unit = 1;
    while (number / unit >= 1000)
        unit *= 1000;
    text_printf(text, "%s%lld", before, number / unit);
    for (unit /= 1000; unit; unit /= 1000)
        text_printf(text, ",%03lld", number / unit % 1000);
}

static void put_member(struct text *text, const char *before, const json_t *object, const char *key)
{
    if (!*text_at(object, key))
        return;
    text_puts(text, before);
    text_puts_escaped(text, text_at(object, key));
}

static const char *resource_name(const char *key)
{
    static const char *const names[][2] = {
        {"tensor_core", "tensor core"},
        {"shared_memory", "shared memory"},
        {"issue", "schedulers"},
        {"logic", "logic pipe"},
        {"special_functions", "special functions"},
        {"tma", "TMA"},
        {"sm_in", "way into the SM"},
        {"sm_out", "way out of the SM"},
        {"l2", "L2"},
        {"dram", "DRAM"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(names[i][0], key) == 0)
            return names[i][1];
    return "latency";
}

/* The tensor core, and then the busiest. */
static void put_utilisation(struct text *text, const json_t *launch)
{
    json_t *left = json_copy(json_object_get(launch, "utilisation")), *value;
    text_printf(text, "  bound: %s; busy:", resource_name(text_at(launch, "bound")));
    const char *next = "tensor_core", *key;
    for (unsigned shown = 0; next && shown < MOST_SHOWN_RESOURCES; shown++) {
        text_printf(text, "%s %s %.0f%%", shown ? "," : "", resource_name(next),
                    100 * json_number_value(json_object_get(left, next)));
        json_object_del(left, next);
        next = NULL;
        double most = LEAST_SHARE;
        json_object_foreach (left, key, value) {
            next = json_number_value(value) > most ? key : next;
            most = MAX(most, json_number_value(value));
        }
    }
    text_puts(text, "\n");
    json_decref(left);
}

static void put_stalls(struct text *text, const json_t *stalls)
{
    for (size_t i = 0, shown = 0; i < json_array_size(stalls) && shown < MOST_SHOWN_STALLS; i++) {
        const json_t *stall = json_array_get(stalls, i);
        const double share = json_number_value(json_object_get(stall, "share"));
        if (share < LEAST_SHARE ||
            (share > IDLE_SHARE && strncmp(text_at(stall, "instruction"), "bar", 3) == 0))
            continue;
        const bool are_several = strpbrk(text_at(stall, "warps"), ",-");
        put_member(text, are_several ? "  warps " : "  warp ", stall, "warps");
        text_printf(text, " wait%s %.0f%% of the time", are_several ? "" : "s", 100 * share);
        put_member(text, " for ", stall, "waits_for");
        put_member(text, " from ", stall, "last_signal");
        put_member(text, "\n    at ", stall, "at");
        put_member(text, ", called at ", stall, "called_at");
        put_member(text, ": ", stall, "instruction");
        put_member(text, " on ", stall, "barrier");
        text_puts(text, "\n");
        shown++;
    }
}

void timing_put_launch(struct text *text, const json_t *launch, size_t first, size_t last)
{
    const json_t *ctas = json_object_get(launch, "cta_cycles"), *profile = json_object_get(launch, "profile"),
                 *advice = json_object_get(launch, "advice");
    text_printf(text, first == last ? "launch %zu" : "launches %zu-%zu", first + 1, last + 1);
    put_member(text, ", of ", launch, *text_at(launch, "title") ? "title" : "kernel");
    put_grouped(text, "\n  ", integer_at(launch, "cycles"));
    text_printf(text, " cycles, %.1f us", json_number_value(json_object_get(launch, "microseconds")));
    put_member(text, ", estimated for the ", profile, "name");
    put_member(text, " (", profile, "standing");
    put_grouped(text, *text_at(profile, "standing") ? ")\n  " : "\n  ", integer_at(launch, "sm_cycles"));
    put_grouped(text, " on the busiest SM; a CTA takes ", integer_at(ctas, "mean"));
    if (integer_at(ctas, "min") != integer_at(ctas, "max")) {
        put_grouped(text, " (", integer_at(ctas, "min"));
        put_grouped(text, " to ", integer_at(ctas, "max"));
        text_puts(text, ")");
    }
    text_printf(text, "; %lld of %lld SMs are used, with room for %lld each; L2 is %s\n",
                integer_at(launch, "sms_used"), integer_at(launch, "sms"), integer_at(launch, "ctas_per_sm"),
                json_is_true(json_object_get(launch, "warm_l2")) ? "warm" : "cold");
    put_utilisation(text, launch);
    put_stalls(text, json_object_get(launch, "stalls"));
    for (size_t i = 0; i < json_array_size(advice); i++) {
        const char *sentence = json_string_value(json_array_get(advice, i));
        text_puts(text, "  help: ");
        text_puts_escaped(text, sentence ? sentence : "");
        text_puts(text, "\n");
    }
}

size_t timing_last_alike(const json_t *launches, size_t first)
{
    const json_t *launch = json_array_get(launches, first), *next;
    size_t last = first;
    while ((next = json_array_get(launches, last + 1)) != NULL &&
           strcmp(text_at(next, "kernel"), text_at(launch, "kernel")) == 0 &&
           integer_at(next, "cycles") == integer_at(launch, "cycles"))
        last++;
    return last;
}

char *report_timing(const json_t *document)
{
    struct text text = {0};
    const json_t *launches = json_object_get(document, "launches");
    for (size_t first = 0, last; first < json_array_size(launches); first = last + 1) {
        const json_t *launch = json_array_get(launches, first);
        last = timing_last_alike(launches, first);
        if (json_object_get(launch, "utilisation"))
            timing_put_launch(&text, launch, first, last);
        else
            text_printf(&text, "launch %zu was not timed, since it did not run to its end\n", first + 1);
    }
    return text_take(&text);
}

static void add_name(json_t *events, const char *kind, json_int_t process, json_int_t thread, json_t *name)
{
    json_array_append_new(events,
                          json_pack("{ss so sI sI s{so}}", "ph", "M", "name", json_sprintf("%s_name", kind),
                                    "pid", process, "tid", thread, "args", "name", name));
    json_array_append_new(events, json_pack("{ss so sI sI s{sI}}", "ph", "M", "name",
                                            json_sprintf("%s_sort_index", kind), "pid", process, "tid",
                                            thread, "args", "sort_index", thread));
}

/* Tracks and groups of the same name, in different launches, are one. */
static json_int_t number_of(json_t *numbers, const char *group, const char *track, bool *is_new)
{
    struct text key = {0};
    text_printf(&key, "%s/%s", group, track);
    *is_new = !json_object_get(numbers, text_string(&key));
    if (*is_new)
        json_object_set_new(numbers, text_string(&key),
                            json_integer((json_int_t)json_object_size(numbers) + 1));
    const json_int_t number = integer_at(numbers, text_string(&key));
    text_free(&key);
    return number;
}

static void add_track(json_t *events, json_t *numbers, const json_t *track, json_int_t start)
{
    bool is_new;
    const json_int_t process = number_of(numbers, text_at(track, "group"), "", &is_new);
    if (is_new)
        add_name(events, "process", process, process, json_string(text_at(track, "group")));
    const json_int_t thread = number_of(numbers, text_at(track, "group"), text_at(track, "name"), &is_new);
    if (is_new)
        add_name(events, "thread", process, thread, json_string(text_at(track, "name")));
    const json_t *slices = json_object_get(track, "slices");
    for (size_t i = 0; i < json_array_size(slices); i++) {
        const json_t *slice = json_array_get(slices, i);
        const json_int_t from = json_integer_value(json_array_get(slice, 0)),
                         to = json_integer_value(json_array_get(slice, 1));
        json_array_append_new(events, json_pack("{ss sO sI sI sI sI s{sO*}}", "ph", "X", "name",
                                                json_array_get(slice, 2), "pid", process, "tid", thread, "ts",
                                                start + from, "dur", to - from, "args", "at",
                                                json_array_get(slice, 3)));
    }
}

/* A cycle is shown as a microsecond, which is the format's unit. */
char *report_timeline(const json_t *document)
{
    json_t *events = json_array(), *numbers = json_object();
    const json_t *launches = json_object_get(document, "launches");
    json_int_t start = 0;
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *launch = json_array_get(launches, i);
        const json_t *tracks = json_object_get(json_object_get(launch, "timeline"), "tracks");
        json_t *whole = json_pack("{ss ss s[[IIs]]}", "group", "launches", "name", "kernels", "slices",
                                  (json_int_t)0, integer_at(launch, "cycles"),
                                  text_at(launch, *text_at(launch, "title") ? "title" : "kernel"));
        add_track(events, numbers, whole, start);
        json_decref(whole);
        for (size_t k = 0; k < json_array_size(tracks); k++)
            add_track(events, numbers, json_array_get(tracks, k), start);
        start += integer_at(launch, "cycles");
    }
    json_t *trace =
        json_pack("{so s{ss}}", "traceEvents", events, "otherData", "unit", "1 us stands for 1 cycle");
    char *text = json_dumps(trace, JSON_COMPACT);
    json_decref(trace);
    json_decref(numbers);
    return text;
}
