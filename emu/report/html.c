/* The report as one page. It has no script and loads nothing, so it works from a CI server's artifacts or a
 * mail. */
#include <limits.h>

#include "base/markup.h"
#include "draw/draw.h"
#include "report/forms.h"
#include "report/outcome.h"

/* Past this size the page gets no more pictures, so that a browser still opens it. */
enum { PICTURE_BUDGET = 16 << 20, LAYOUT_ROWS = 32, OPEN_CASES = 3, MOST_LAUNCHES = 200 };

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1b1f24;background:#fff;max-width:1240px;margin:0 auto;padding:16px 24px}"
    "h1{font-size:20px;padding:12px 16px;border-radius:6px;margin-bottom:8px}h2{font-size:18px;margin-top:32px}"
    "h3,h4{font-size:15px;margin:16px 0 6px}"
    ".passed{background:#c6efce}.failed{background:#ffb3b3}.undecided{background:#ffe39a}.skipped{background:#ddd}"
    "pre,code,td,dd{font:13px/1.4 ui-monospace,'DejaVu Sans Mono',Menlo,Consolas,monospace}"
    "pre{background:#f5f6f8;padding:10px 12px;border-radius:6px;white-space:pre-wrap}pre,summary,td,dd,h1{overflow-wrap:anywhere}"
    "table{border-collapse:collapse}th,td{text-align:left;vertical-align:top;padding:2px 16px 2px 0}"
    "th{border-bottom:1px solid #bbb;font-size:13px}"
    "summary{cursor:pointer}.case{border:1px solid #ccc;border-radius:6px;padding:8px 12px;margin:8px 0}"
    ".badge{padding:1px 8px;border-radius:4px;margin-right:8px}"
    ".dot{display:inline-block;width:16px;height:16px;margin:0 2px 2px 0;border:1px solid #0003;text-align:center;"
    "line-height:16px;vertical-align:top;color:inherit;text-decoration:none}"
    "dl{display:flex;flex-wrap:wrap;gap:2px 18px;margin:8px 0}dl div{display:flex;gap:6px;align-items:baseline}dt{color:#555}dd{margin:0}"
    ".scroll{overflow:auto;max-width:100%}svg{display:block}"
    ".comparison,.tile-body{display:flex;flex-wrap:wrap;gap:8px 24px;align-items:flex-start}"
    ".tiles{flex:1 1 640px;min-width:0}.tile{display:none;scroll-margin-top:60px}.tile h4{margin-top:0}"
    ".tile:target,.tile:first-child{display:block}.tiles:has(:target)>.tile:first-child:not(:target){display:none}"
    ".values{max-height:330px;overflow:auto}.values td{white-space:nowrap}"
    ".fine{fill:#c6efce}.unseen{fill:#e4e4e4}.bad{fill:#e5484d}.bad:hover{fill:#8c1217}.lines{stroke:#fff;fill:none;pointer-events:none}"
    ".axis{font:11px ui-monospace,monospace;fill:#555}.note{color:#555}";

struct page {
    struct text text;
    const json_t *document, *cases;
    struct findings findings;
    bool *is_shown; /* for each finding */
};

void html_put_members(struct text *page, const json_t *object, const char *shown)
{
    const char *name;
    json_t *value;
    text_puts(page, "<dl>");
    json_object_foreach ((json_t *)object, name, value) {
        struct text word = {0};
        text_printf(&word, " %s ", name);
        const bool is_empty = json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0);
        char *dumped =
            is_empty || strstr(shown, text_string(&word)) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        if (dumped)
            text_printf_markup(page, "<div><dt>%s</dt><dd>%s</dd></div>", name,
                               json_is_string(value) ? json_string_value(value) : dumped);
        free(dumped);
        text_free(&word);
    }
    text_puts(page, "</dl>\n");
}

static bool has_room(struct page *page)
{
    if (page->text.length >= PICTURE_BUDGET)
        text_puts(&page->text, "<p class=\"note\">The picture is left out to keep this page small.</p>\n");
    return page->text.length < PICTURE_BUDGET;
}

static void put_layouts(struct page *page, const tcemu_finding *finding)
{
    struct picture picture = {0};
    struct findings problems = {0};
    draw_finding(&picture, finding, false, &problems);
    if (findings_count(&problems) > 0) {
        text_printf_markup(&page->text, "<p class=\"note\">Its layouts cannot be drawn: %s</p>\n",
                           findings_get(&problems, 0)->message);
    } else {
        text_puts(&page->text, "<div class=\"scroll\">");
        picture_put_svg(
            &page->text, &picture,
            (struct picture_limits){LAYOUT_ROWS, UINT_MAX, "`tcemu layout --report` draws them all"});
        text_puts(&page->text, "</div>\n");
    }
    findings_free(&problems);
    picture_free(&picture);
}

/* In full the first time, and then as a link. */
static void put_finding(struct page *page, size_t index)
{
    struct text *text = &page->text;
    const tcemu_finding *finding = findings_get(&page->findings, index);
    const tcemu_finding_kind *kind = tcemu_find_finding_kind(finding->id);
    if (page->is_shown[index]) {
        text_printf_markup(text, "<p>Again: <a href=\"#finding-%zu\">%s</a></p>\n", index, finding->message);
        return;
    }
    page->is_shown[index] = true;
    text_printf(text, "<section class=\"finding\" id=\"finding-%zu\"><pre>", index);
    put_finding_markup(text, finding);
    text_puts(text, "</pre>\n");
    if (finding->count > 1)
        text_printf(text, "<p class=\"note\">Found %u times.</p>\n", finding->count);
    if (kind)
        text_printf_markup(
            text,
            "<details class=\"note\"><summary>What <code>%s</code> means</summary><p>%s %s</p><p>%s</p></details>\n",
            kind->id, kind->meaning, kind->on_gpu ? kind->on_gpu : "", kind->fix);
    if (finding->written_layout && finding->read_layout && has_room(page))
        put_layouts(page, finding);
    text_puts(text, "</section>\n");
}

/* The numbers of each kernel's cases, by its name. */
static json_t *group_by_kernel(struct page *page)
{
    json_t *groups = json_object(), *which;
    size_t i;
    json_array_foreach (page->cases, i, which) {
        const char *kernel = text_at(which, "kernel");
        if (!json_object_get(groups, kernel))
            json_object_set_new(groups, kernel, json_array());
        page->text.failed |=
            json_array_append_new(json_object_get(groups, kernel), json_integer((json_int_t)i)) != 0;
    }
    return groups;
}

static const json_t *case_at(const struct page *page, const json_t *number)
{
    return json_array_get(page->cases, (size_t)json_integer_value(number));
}

/* A row for each kernel whose cases all passed, or for each of the others, with a square for each case. */
static void put_kernels(struct page *page, bool passed)
{
    static const char *const marks[OUTCOMES] = {"", "x", "?", "-"};
    json_t *groups = group_by_kernel(page), *numbers, *number;
    const char *kernel;
    size_t i, rows = 0;
    json_object_foreach (groups, kernel, numbers) {
        bool all_passed = true;
        json_array_foreach (numbers, i, number)
            all_passed &= outcome_of(case_at(page, number)) == OUTCOME_PASSED;
        if (all_passed != passed)
            continue;
        if (rows++ == 0)
            text_printf(
                &page->text,
                "<h2>Kernels that %s</h2>\n<table class=\"kernels\"><tr><th>Kernel</th><th>Cases</th></tr>\n",
                passed ? "passed" : "did not pass");
        text_printf_markup(&page->text, "<tr><td>%s</td><td>", kernel);
        json_array_foreach (numbers, i, number) {
            const enum outcome outcome = outcome_of(case_at(page, number));
            text_printf_markup(&page->text, "<a class=\"dot %s\" href=\"#case-%lld\" title=\"%s: %s\">%s</a>",
                               outcome_names[outcome], json_integer_value(number),
                               text_at(case_at(page, number), "name"), outcome_names[outcome],
                               marks[outcome]);
        }
        text_puts(&page->text, "</td></tr>\n");
    }
    text_puts(&page->text, rows ? "</table>\n" : "");
    json_decref(groups);
}

/* The id is within the details, so that a link to it opens them. */
static void put_case(struct page *page, size_t number, bool is_open)
{
    struct text *text = &page->text;
    const json_t *which = json_array_get(page->cases, number);
    const char *outcome = outcome_names[outcome_of(which)];
    text_printf_markup(
        text,
        "<details class=\"case\"%s><summary><span class=\"badge %s\">%s</span>%s</summary>\n<div id=\"case-%zu\">",
        is_open ? " open" : "", outcome, outcome, text_at(which, "name"), number);
    html_put_members(
        text, which,
        " name index kernel shape shape_name status findings command tile_grid sample emulator_vs_oracle gpu_vs_emulator gpu_vs_oracle ");
    if (string_at(which, "command"))
        text_printf_markup(text, "<p>To repeat it: <code>%s</code></p>\n", string_at(which, "command"));
    if (case_finding_count(which) == 0 && outcome_of(which) != OUTCOME_SKIPPED)
        text_puts(text, "<p class=\"note\">Only an earlier case's findings are spelt out.</p>\n");
    if (has_room(page))
        html_put_tile_maps(text, which, number);
    for (size_t n = 0; n < case_finding_count(which); n++)
        if (case_finding(which, n, &page->findings) != SIZE_MAX)
            put_finding(page, case_finding(which, n, &page->findings));
    text_puts(text, "</div></details>\n");
}

static void put_troubled_cases(struct page *page)
{
    size_t shown = 0;
    for (enum outcome outcome = OUTCOME_FAILED; outcome < OUTCOMES; outcome++) {
        for (size_t i = 0; i < json_array_size(page->cases); i++) {
            if (outcome_of(json_array_get(page->cases, i)) != outcome)
                continue;
            if (shown++ == 0)
                text_puts(&page->text, "<h2>Cases that did not pass</h2>\n");
            put_case(page, i, shown <= OPEN_CASES && outcome != OUTCOME_SKIPPED);
        }
    }
}

static void put_passed_cases(struct page *page)
{
    size_t i;
    const json_t *which;
    text_puts(&page->text, "<h2>Cases that passed</h2>\n<details><summary>Show them</summary><table>"
                           "<tr><th>Case</th><th>Tiles</th><th>Emulator against</th></tr>\n");
    json_array_foreach (page->cases, i, which) {
        const bool has_oracle = json_is_array(json_object_get(which, "emulator_vs_oracle")),
                   has_gpu = json_is_array(json_object_get(which, "gpu_vs_emulator"));
        if (outcome_of(which) == OUTCOME_PASSED)
            text_printf_markup(&page->text,
                               "<tr id=\"case-%zu\"><td>%s</td><td>%lld</td><td>%s%s%s</td></tr>\n", i,
                               text_at(which, "name"), integer_at(which, "tiles"), has_oracle ? "oracle" : "",
                               has_oracle && has_gpu ? " and " : "", has_gpu ? "GPU" : "");
    }
    text_puts(&page->text, "</table></details>\n");
}

/* Those that no troubled case will show come first: a missing shard puts all the rest in doubt. */
static void put_other_findings(struct page *page)
{
    const size_t count = findings_count(&page->findings);
    size_t i, shown = 0;
    const json_t *which;
    json_array_foreach (page->cases, i, which)
        for (size_t n = 0; outcome_of(which) != OUTCOME_PASSED && n < case_finding_count(which); n++)
            page->is_shown[MIN(case_finding(which, n, &page->findings), count)] = true;
    for (i = 0; i < count; i++) {
        if (page->is_shown[i]) {
            page->is_shown[i] = false;
            continue;
        }
        if (shown++ == 0)
            text_puts(&page->text, "<h2>Findings</h2>\n");
        put_finding(page, i);
    }
}

static void put_launches(struct page *page)
{
    const json_t *launches = json_object_get(page->document, "launches");
    const size_t count = json_array_size(launches);
    if (count == 0)
        return;
    text_printf(&page->text, "<h2>Launches</h2>\n<details><summary>Show %zu of %zu</summary>\n",
                MIN(count, (size_t)MOST_LAUNCHES), count);
    for (size_t i = 0; i < count && i < MOST_LAUNCHES; i++)
        html_put_members(&page->text, json_array_get(launches, i), " stalls timeline advice ");
    text_puts(&page->text, "</details>\n");
}

static void put_head(struct page *page)
{
    struct text verdict = {0}, coverage = {0};
    put_verdict(&verdict, page->document);
    put_gpu_coverage(&coverage, page->document);
    text_printf_markup(
        &page->text,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<meta name=\"generator\" content=\"tcemu %s, format %u\">\n<title>tcemu: %s</title>\n",
        tcemu_version(), REPORT_FORMAT, text_string(&verdict));
    text_printf(&page->text, "<style>%s</style></head><body>\n", style);
    text_printf_markup(&page->text, "<h1 class=\"%s\">%s</h1>\n", outcome_names[outcome_of(page->document)],
                       text_string(&verdict));
    if (page->cases)
        text_printf_markup(&page->text, "<p>%s</p>\n", text_string(&coverage));
    text_free(&verdict);
    text_free(&coverage);
}

char *report_html(const json_t *document)
{
    struct page page = {.document = document, .cases = json_object_get(document, "cases")};
    const struct tally tally = tally_cases(document);
    report_read_findings(document, &page.findings);
    page.is_shown = calloc(findings_count(&page.findings) + 1, sizeof *page.is_shown);
    page.text.failed = !page.is_shown || page.findings.out_of_memory;
    if (page.is_shown) {
        put_head(&page);
        put_other_findings(&page);
        put_kernels(&page, false);
        put_troubled_cases(&page);
        put_kernels(&page, true);
        if (tally.with[OUTCOME_PASSED])
            put_passed_cases(&page);
        html_put_timing(&page.text, document);
        if (!page.cases)
            put_launches(&page);
        text_puts(&page.text, "</body></html>\n");
    }
    free(page.is_shown);
    findings_free(&page.findings);
    return text_take(&page.text);
}
