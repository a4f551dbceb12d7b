/* Suppressions, repeats, and the forms in which findings reach users. */
#include <stdio.h>
#include <unistd.h>

#include "api/report.h"
#include "base/file.h"
#include "tests/support/suite.h"

static const struct place in_gemm = {"build/gemm.ptx", "\twgmma;\n", 212, 2, "/home/a/src/gemm [old].cu",
                                     .source_line = 88};

static const struct {
    const char *suppression;
    bool matches;
} suppressions[] = {
    {"race", true},
    {" RACE  # known", true},
    {"*", true},
    {"tmem-race", false},
    {"*-race", false},
    {"race@gemm.ptx", true},
    {"race@gemm.ptx:212", true},
    {"race @ ./build/gemm.ptx:212:2:", true},
    {"race@/home/a/build/gemm.ptx", true},
    {"race@gemm.ptx:88", false},
    {"race@emm.ptx", false},
    {"race@other/gemm.ptx", false},
    {"race@gemm [old].cu:88", true},
    {"race@/home/a/src/gemm [old].cu", true},
    {"race@src/*.cu:88", true},
    {"race@*.cu:212", false},
    {"race@*.cuh", false},
    {"race@a#b.cu", false},
    {"tmem-race\nrace@*:88", true},
};

TEST_ROWS(a_suppression_matches_by_id_and_place, ARRAY_SIZE(suppressions))
{
    tcemu_context *context = tcemu_create();
    struct findings findings = {0};
    ck_assert_int_eq(tcemu_set_option(context, "suppress", suppressions[row].suppression), TCEMU_OK);
    report(&findings, FINDING_RACE, &in_gemm, "racy");
    ck_assert_int_eq(is_suppressed(&context->options, findings_last(&findings)), suppressions[row].matches);
    findings_drop_last(&findings);
    ck_assert_uint_eq(findings_count(&findings), 0);
    findings_free(&findings);
    tcemu_destroy(context);
}

TEST(a_suppressed_warning_takes_its_notes_with_it)
{
    tcemu_context *context = tcemu_create();
    tcemu_set_option(context, "suppress", "*");
    report(&context->findings, FINDING_DEADLOCK, &in_gemm, "stuck");
    report(&context->findings, FINDING_ASSUMED, &in_gemm, "guessed");
    report_note(&context->findings, NULL, "of the guess");
    report_help(&context->findings, "for the guess");
    ck_assert_uint_eq(tcemu_finding_count(context), 1);
    const tcemu_finding *deadlock = tcemu_get_finding(context, 0);
    ck_assert(deadlock->note_count == 0 && !deadlock->help && !is_suppressed(&context->options, deadlock));
    tcemu_destroy(context);
}

TEST(a_bad_list_of_suppressions_adds_none)
{
    tcemu_context *context = tcemu_create();
    ck_assert_int_eq(tcemu_set_option(context, "suppress", "race\ndeadlock"), TCEMU_BAD_INPUT);
    ck_assert_uint_eq(context->options.suppressions.list.count, 0);
    tcemu_destroy(context);
}

TEST(only_werror_makes_a_warning_a_fault)
{
    tcemu_context *context = tcemu_create();
    report(&context->findings, FINDING_IMPLIED_LANE, NULL, "lane 0");
    ck_assert_int_eq(tcemu_verdict(context), TCEMU_OK);
    tcemu_set_option(context, "werror", "yes");
    ck_assert_int_eq(tcemu_verdict(context), TCEMU_FAULT);
    report(&context->findings, FINDING_NOT_MODELLED, NULL, "surfaces");
    ck_assert_int_eq(tcemu_verdict(context), TCEMU_NOT_MODELLED);
    tcemu_destroy(context);
}

static tcemu_context *context_with_mismatches(void)
{
    tcemu_context *context = tcemu_create();
    for (const char *operand = "AB"; *operand; operand++) {
        report(&context->findings, FINDING_SWIZZLE_MISMATCH, &in_gemm, "%c[1](0) is {wrong}", *operand);
        findings_last(&context->findings)->went_on = true;
        report_note(&context->findings, &(struct place){"a b/../é#1.trace", "é x", 7, .column = 4},
                    "written here");
        report_note(&context->findings, NULL, "in block 0");
        report_help(&context->findings, "use 128B");
    }
    return context;
}

TEST(a_report_is_read_back_whole_and_its_repeats_are_counted)
{
    tcemu_context *child = context_with_mismatches(), *parent = tcemu_create();
    char *sent = tcemu_report_json(child);
    struct report_outcome outcome = report_absorb(parent, sent);
    ck_assert(outcome.status == TCEMU_FAULT && outcome.stop_status == TCEMU_OK);
    char *heard = tcemu_report_json(parent);
    ck_assert_str_eq(heard, sent);
    assert_contains(sent, "\"went_on\": true");

    report_absorb(parent, sent);
    ck_assert_uint_eq(tcemu_finding_count(parent), 2);
    ck_assert(tcemu_get_finding(parent, 0)->count == 2 && tcemu_get_finding(parent, 1)->count == 2);
    free(sent);
    free(heard);
    tcemu_destroy(child);
    tcemu_destroy(parent);
}

/* What is expected follows SARIF 2.1.0, sections 3.4, 3.11 and 3.27, and RFC 3986. */
TEST(sarif_escapes_paths_and_messages)
{
    static const char expected[] =
        "{\"ruleId\":\"swizzle-mismatch\",\"level\":\"error\","
        "\"message\":{\"text\":\"A[1\\\\](0) is {{wrong}}\\nnote: in block 0\\nhelp: use 128B\"},"
        "\"locations\":[{\"physicalLocation\":{\"artifactLocation\":"
        "{\"uri\":\"file:///home/a/src/gemm%20%5Bold%5D.cu\"},\"region\":{\"startLine\":88}}}],"
        "\"relatedLocations\":[{\"physicalLocation\":{\"artifactLocation\":"
        "{\"uri\":\"build/gemm.ptx\",\"uriBaseId\":\"SRCROOT\"},\"region\":{\"startLine\":212,\"startColumn\":2}},"
        "\"id\":1,\"message\":{\"text\":\"at this instruction\"}},{\"physicalLocation\":{\"artifactLocation\":"
        "{\"uri\":\"%C3%A9%231.trace\",\"uriBaseId\":\"SRCROOT\"},\"region\":{\"startLine\":7,\"startColumn\":3}},"
        "\"id\":2,\"message\":{\"text\":\"written here\"}}],\"occurrenceCount\":1,\"properties\":{\"went_on\":true}}";
    ck_assert_int_eq(chdir("/dev"), 0);
    tcemu_context *context = context_with_mismatches();
    char *text = tcemu_report_sarif(context);
    json_t *log = json_loads(text, 0, NULL);
    char *compact = json_dumps(log, JSON_COMPACT);
    assert_contains(compact, "\"SRCROOT\":{\"uri\":\"file:///dev/\"}");
    assert_contains(strstr(compact, "\"results\""), expected);
    free(compact);
    json_decref(log);
    free(text);
    tcemu_destroy(context);
}

TEST(source_lines_are_quoted_as_text)
{
    static const char source[] = "\xef\xbb\xbf"
                                 "first();\r\n\tsecond(\"\033[2J\");\r\n";
    char path[] = "/tmp/tcemu-source-XXXXXX.cu", expected[512];
    struct findings findings = {0};
    close(mkstemps(path, strlen(".cu")));
    file_write(path, source, strlen(source), &findings);
    report(&findings, FINDING_RACE, &(struct place){"k.ptx", "é st;\n", 123456, 4, path, .source_line = 2},
           "racy");
    for (unsigned i = 0; i < 3; i++)
        report_note(&findings, &(struct place){.source_file = path, .source_line = i < 2 ? 1 : 9}, "here");
    report_note(&findings, &(struct place){.source_file = "/dev/zero", .source_line = 1}, "there");
    char *text = tcemu_finding_text(findings_get(&findings, 0), false);
    unlink(path);
    snprintf(expected, sizeof expected,
             "%s:2: error: racy [race]\n"
             "    2 |  second(\"\\x1b[2J\");\n"
             "k.ptx:123456:4: note: at this instruction\n"
             "123456 | é st;\n"
             "       |   ^\n"
             "%s:1: note: here\n"
             "    1 | first();\n"
             "%s:1: note: here\n"
             "%s:9: note: here\n"
             "/dev/zero:1: note: there\n",
             path, path, path, path);
    ck_assert_str_eq(text, expected);
    free(text);
    findings_free(&findings);
}

TEST(every_kind_is_explained)
{
    const tcemu_finding_kind *kind;
    size_t count = 0;
    for (; (kind = tcemu_get_finding_kind(count)) != NULL; count++) {
        ck_assert_msg(kind->summary && kind->meaning && kind->fix, "finding_guide.def lacks %s", kind->id);
        ck_assert_msg(kind->suppressible || kind->status != TCEMU_OK, "%s is too early in findings.def",
                      kind->id);
    }
    ck_assert_uint_gt(count, FINDING_RACE);
}
