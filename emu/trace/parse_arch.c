/* Which chip a trace is for. Descriptors and tensor maps depend on it, and come before the instructions that
 * tell, so the parser looks ahead. */
#include "trace/parser.h"

/* ARCH_COUNT if every chip has the operation. */
static enum arch only_arch(const struct op *op)
{
    bool blackwell = false;
    switch (op->kind) {
    case OP_WGMMA:
        return ARCH_SM90A;
    case OP_COMMIT_GROUP:
    case OP_WAIT_GROUP:
        if (op->group.kind == GROUP_WGMMA)
            return ARCH_SM90A;
        blackwell = op->group.kind == GROUP_TMEM_LOAD || op->group.kind == GROUP_TMEM_STORE;
        break;
    case OP_FENCE:
        if (op->fence.kind == FENCE_WGMMA)
            return ARCH_SM90A;
        blackwell = op->fence.kind == FENCE_BEFORE_THREAD_SYNC || op->fence.kind == FENCE_AFTER_THREAD_SYNC;
        break;
    case OP_LDMATRIX:
    case OP_STMATRIX:
        blackwell = op->matrix.shape != MATRIX_8X8;
        break;
    case OP_BULK_COPY:
        blackwell = op->bulk.skipped_bytes != 0;
        break;
    case OP_TENSOR_LOAD:
    case OP_TENSOR_STORE:
        blackwell = op->tensor.paired || op->tensor.four_rows || op->tensor.mode > TENSOR_IM2COL;
        break;
    case OP_TENSORMAP_REPLACE:
        blackwell = op->map_edit.field == MAP_ATOMICITY;
        break;
    default:
        blackwell = op->kind == OP_BULK_CLEAR || (op->kind >= OP_TMEM_ALLOC && op->kind <= OP_TRY_CANCEL);
    }
    return blackwell ? ARCH_SM100A : ARCH_COUNT;
}

static enum arch arch_of_name(struct word name)
{
    struct op op;
    for (const struct syntax *syntax = syntax_table; syntax->parts; syntax++)
        if (match_name(syntax, name, &op).complete)
            return only_arch(&op);
    return ARCH_COUNT;
}

/* Stops at the `arch` line, or at the first instruction that only one chip has. */
static void look_ahead(struct parser *parser)
{
    for (; peek(parser); finish_line(parser)) {
        if (accept_keyword(parser, "arch")) {
            parse_arch_name(parser);
            return;
        }
        while (!at_line_end(parser)) {
            struct word word = skip_token(parser);
            if (word.length && word.text[word.length] == '.')
                word.length += read_word(parser, ".:").length;
            enum arch arch = memchr(word.text, '.', word.length) ? arch_of_name(word) : ARCH_COUNT;
            if (arch != ARCH_COUNT) {
                parser->trace->arch = arch;
                parser->arch_chosen_at = word.start;
                return;
            }
        }
    }
}

void choose_arch(struct parser *parser)
{
    struct cursor start = parser->cursor;
    if (parser->source->arch)
        parser->trace->arch = *parser->source->arch;
    else
        look_ahead(parser);
    parser->cursor = start;
}

static _Noreturn void fail_arch(struct parser *parser, struct word word, enum arch arch)
{
    struct place place = place_at(parser, word.start);
    bool by_line = parser->arch_chosen_at.line != 0;
    report(parser->findings, FINDING_BAD_INPUT, &place, "this line needs %s, but %s %s",
           arch_devices[arch].arch, by_line ? "the trace is for" : "--arch asks for",
           arch_devices[parser->trace->arch].arch);
    if (by_line) {
        place = place_at(parser, parser->arch_chosen_at);
        report_note(parser->findings, &place, "this line makes it so");
    }
    abandon_parse(parser, word.start);
}

void parse_arch_name(struct parser *parser)
{
    struct word name = expect_name(parser, "an architecture, such as sm_90a or sm_100a");
    struct place place = place_at(parser, name.start);
    enum arch arch;
    require(parser, arch_parse(keep_word(parser, name), &arch, parser->findings, &place));
    if (arch != parser->trace->arch && (parser->source->arch || parser->arch_chosen_at.line))
        fail_arch(parser, name, arch);
    parser->trace->arch = arch;
    parser->arch_chosen_at = name.start;
}

void require_arch(struct parser *parser, const struct op *op, struct word name)
{
    enum arch arch = only_arch(op);
    if (arch != ARCH_COUNT && arch != parser->trace->arch)
        fail_arch(parser, name, arch);
}
