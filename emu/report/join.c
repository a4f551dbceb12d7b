#include "report/join.h"

#include "base/file.h"
#include "report/outcome.h"

struct part {
    const char *path;
    json_t *document;    /* NULL if it could not be read */
    const json_t *shard; /* NULL if it is none */
    bool is_joined;
};

struct parts {
    struct part *items;
    size_t count;
};

static json_int_t shard_index(const struct part *part)
{
    return integer_at(part->shard, "index");
}

static json_int_t shard_count(const struct part *part)
{
    return integer_at(part->shard, "count");
}

/* It ended before it had listed its cases. */
static bool has_no_plan(const struct part *part)
{
    return part->shard && !string_at(part->shard, "plan");
}

static bool is_numbered(const struct part *part)
{
    return shard_index(part) >= 1 && shard_index(part) <= shard_count(part);
}

static bool is_same_sweep(const struct part *a, const struct part *b)
{
    return shard_count(a) == shard_count(b) &&
           strcmp(text_at(a->shard, "plan"), text_at(b->shard, "plan")) == 0;
}

/* A shard of the sweep that most shards are from; NULL if none has a plan. */
static const struct part *choose_sweep(const struct parts *parts)
{
    const struct part *best = NULL;
    size_t most = 0;
    VEC_FOR_EACH (part, parts) {
        size_t votes = 0;
        for (size_t i = 0; is_numbered(part) && !has_no_plan(part) && i < parts->count; i++)
            votes += is_same_sweep(part, &parts->items[i]);
        if (votes > most) {
            best = part;
            most = votes;
        }
        if (2 * most > parts->count)
            break;
    }
    return best;
}

static const struct part *find_twin(const struct parts *parts, const struct part *part)
{
    for (const struct part *earlier = parts->items; earlier < part; earlier++)
        if (earlier->is_joined && !has_no_plan(earlier) &&
            (part->shard ? shard_index(earlier) == shard_index(part)
                         : file_is_same(earlier->path, part->path)))
            return earlier;
    return NULL;
}

static bool admit(const struct parts *parts, const struct part *part, const struct part *sweep,
                  struct findings *problems)
{
    const struct place place = {.file = part->path};
    const json_int_t index = shard_index(part), count = shard_count(part);
    const struct part *twin = find_twin(parts, part);
    if (has_no_plan(part)) {
        report(problems, FINDING_BAD_INPUT, &place, "this shard stopped before it ran any case");
        return true; /* its findings say why */
    }
    if (part->shard && !is_numbered(part)) {
        report(problems, FINDING_BAD_INPUT, &place, "there can be no shard %lld/%lld", index, count);
    } else if (sweep && !part->shard) {
        report(problems, FINDING_BAD_INPUT, &place, "this is not a shard, as %s is, so it is left out",
               sweep->path);
    } else if (sweep && !is_same_sweep(part, sweep)) {
        report(problems, FINDING_BAD_INPUT, &place,
               "shard %lld/%lld is from another plan than %s, so it is left out", index, count, sweep->path);
        report_help(
            problems,
            count == shard_count(sweep)
                ? "give every shard the same kernels, shapes, data, seed and checks; --arch keeps a GPU from choosing the kernels"
                : "give every shard the same N in --shard I/N");
    } else if (twin && part->shard) {
        report(problems, FINDING_BAD_INPUT, &place, "shard %lld/%lld is repeated, so only %s counts", index,
               count, twin->path);
    } else if (twin) {
        report(problems, FINDING_BAD_INPUT, &place, "this report is given twice, and counts once");
    } else {
        return true;
    }
    return false;
}

static int compare_parts(const void *a, const void *b)
{
    const struct part *first = a, *second = b;
    return (shard_index(first) > shard_index(second)) - (shard_index(first) < shard_index(second));
}

/* The parts are in the order of their shards. */
static void report_missing(const struct parts *parts, json_int_t count, struct findings *problems)
{
    struct text list = {0};
    json_int_t previous = 0, missing = 0;
    for (size_t i = 0; i <= parts->count; i++) {
        const struct part *part = i < parts->count ? &parts->items[i] : NULL;
        if (part && (!part->is_joined || has_no_plan(part)))
            continue;
        const json_int_t last = part ? shard_index(part) - 1 : count;
        if (last > previous)
            text_printf(&list, last > previous + 1 ? "%s%lld-%lld" : "%s%lld", missing ? "," : "",
                        previous + 1, last);
        missing += last - previous;
        previous = part ? shard_index(part) : count;
    }
    if (missing)
        report(problems, FINDING_BAD_INPUT, NULL, "%lld of %lld shards %s missing: %s", missing, count,
               missing == 1 ? "is" : "are", text_string(&list));
    text_free(&list);
}

struct joined {
    json_t *document;
    json_t *finding_indices, *kernel_names; /* objects that serve as a map and a set */
    bool failed;
};

static void append(struct joined *joined, const char *member, json_t *item)
{
    if (!json_is_array(json_object_get(joined->document, member)))
        json_object_set_new(joined->document, member, json_array());
    joined->failed |= json_array_append(json_object_get(joined->document, member), item) != 0;
}

/* As within one run, a finding with the id and place of an earlier one adds to its count. Returns its index.
 */
static size_t add_finding(struct joined *joined, json_t *finding)
{
    json_t *findings = json_object_get(joined->document, "findings"),
           *identity =
               json_pack("[O? O? O? O? O?]", json_object_get(finding, "id"), json_object_get(finding, "file"),
                         json_object_get(finding, "line"), json_object_get(finding, "instruction"),
                         integer_at(finding, "line") ? NULL : finding);
    char *key = json_dumps(identity, JSON_COMPACT);
    const json_t *known = key ? json_object_get(joined->finding_indices, key) : NULL;
    const size_t index = known ? (size_t)json_integer_value(known) : json_array_size(findings);
    if (known) {
        json_t *earlier = json_array_get(findings, index);
        json_object_set_new(earlier, "count",
                            json_integer((json_int_t)(unsigned)integer_at(earlier, "count") +
                                         (unsigned)integer_at(finding, "count")));
    } else {
        append(joined, "findings", finding);
        joined->failed |=
            !key || json_object_set_new(joined->finding_indices, key, json_integer((json_int_t)index)) != 0;
    }
    free(key);
    json_decref(identity);
    return index;
}

static void add_cases(struct joined *joined, const json_t *document)
{
    json_t *new_indices = json_array(), *item, *index;
    size_t i, n;
    json_array_foreach (json_object_get(document, "findings"), i, item)
        joined->failed |=
            json_array_append_new(new_indices, json_integer((json_int_t)add_finding(joined, item))) != 0;
    json_array_foreach (json_object_get(document, "cases"), i, item) {
        json_array_foreach (json_object_get(item, "findings"), n, index) {
            const json_t *renumbered = json_array_get(new_indices, (size_t)json_integer_value(index));
            json_integer_set(index, renumbered ? json_integer_value(renumbered) : -1);
        }
        append(joined, "cases", item);
    }
    json_decref(new_indices);
}

/* The library's reports have no status, and nor do some stored ones of `run` and `replay`. */
static int status_of(const json_t *document)
{
    const bool has_status = json_is_integer(json_object_get(document, "status"));
    int status = (int)integer_at(document, has_status ? "status" : "program_status");
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(document, has_status ? "cases" : "findings"), i, item)
        if (json_is_integer(json_object_get(item, "status")))
            status = worse_status(status, (int)integer_at(item, "status"));
        else
            status = worse_status(status, TCEMU_BAD_INPUT);
    return status >= 0 && status <= UINT8_MAX ? status : TCEMU_BAD_INPUT;
}

static void add_gpu(struct joined *joined, const char *gpu)
{
    const char *known = string_at(joined->document, "gpu");
    if (gpu && !(known && strstr(known, gpu)))
        json_object_set_new(joined->document, "gpu",
                            json_sprintf("%s%s%s", known ? known : "", known ? ", " : "", gpu));
}

static void add_part(struct joined *joined, const struct part *part)
{
    json_t *document = part->document, *item;
    const int status = status_of(document);
    size_t i;
    json_array_foreach (json_object_get(document, "launches"), i, item)
        append(joined, "launches", item);
    json_array_foreach (json_object_get(document, "kernels"), i, item) {
        if (!json_object_get(joined->kernel_names, text_at(item, "name")))
            append(joined, "kernels", item);
        json_object_set_new(joined->kernel_names, text_at(item, "name"), json_true());
    }
    add_cases(joined, document);
    add_gpu(joined, string_at(document, "gpu"));
    json_t *entry = json_pack("{so si ss? sO*}", "file", json_any_string(part->path), "status", status, "gpu",
                              string_at(document, "gpu"), "shard", part->shard);
    append(joined, "parts", entry);
    json_decref(entry);
    json_object_set_new(joined->document, "status",
                        json_integer(worse_status((int)integer_at(joined->document, "status"), status)));
    json_object_update_missing(joined->document, document);
    json_object_del(joined->document, "shard");
}

static int compare_cases(const void *a, const void *b)
{
    const json_int_t first = integer_at(*(json_t *const *)a, "index"),
                     second = integer_at(*(json_t *const *)b, "index");
    return (first > second) - (first < second);
}

/* Back into the order of the plan. */
static void sort_cases(struct joined *joined)
{
    json_t *cases = json_object_get(joined->document, "cases");
    const size_t count = json_array_size(cases);
    json_t **items = calloc(count + 1, sizeof *items);
    joined->failed |= !items;
    for (size_t i = 0; items && i < count; i++)
        items[i] = json_incref(json_array_get(cases, i));
    if (items)
        qsort(items, count, sizeof *items, compare_cases);
    for (size_t i = 0; items && i < count; i++)
        json_array_set_new(cases, i, items[i]);
    free(items);
}

json_t *reports_join(char *const *paths, size_t count, struct findings *problems)
{
    struct parts parts = {calloc(count, sizeof *parts.items), count};
    if (!parts.items)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        json_t *document = report_load(paths[i], problems);
        parts.items[i] = (struct part){paths[i], document, .shard = json_object_get(document, "shard")};
    }
    const struct part *sweep = choose_sweep(&parts);
    const json_t *plan = sweep ? sweep->shard : NULL;
    VEC_FOR_EACH (part, &parts)
        part->is_joined = part->document && admit(&parts, part, sweep, problems);
    if (plan) {
        qsort(parts.items, count, sizeof *parts.items, compare_parts);
        report_missing(&parts, integer_at(plan, "count"), problems);
    }

    struct joined joined = {
        json_pack("{si s[] s[] si}", "format", REPORT_FORMAT, "launches", "findings", "status", TCEMU_OK),
        json_object(), .kernel_names = json_object()};
    VEC_FOR_EACH (part, &parts)
        if (part->is_joined)
            add_part(&joined, part);
    if (plan) {
        const json_int_t present = (json_int_t)json_array_size(json_object_get(joined.document, "cases"));
        sort_cases(&joined);
        json_object_set_new(joined.document, "missing_cases",
                            json_integer(MAX(integer_at(plan, "cases"), present) - present));
    }
    VEC_FOR_EACH (part, &parts)
        json_decref(part->document);
    free(parts.items);
    json_decref(joined.finding_indices);
    json_decref(joined.kernel_names);
    if (!joined.failed)
        return joined.document;
    json_decref(joined.document);
    return NULL;
}
