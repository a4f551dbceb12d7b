/* The source line of each instruction. Most tensor-core instructions are written in small wrappers that are
 * inlined, and the line that the user wants is the one that calls the wrapper. */
#include "ptx/parse/parser.h"

/* A function that synchronises, copies or multiplies on fewer lines than this is a wrapper. */
enum { SUBSTANTIAL_LINES = 3 };

struct source_position {
    uint32_t file, line, column, padding;
};

/* A position, in one inlined copy of its function. */
struct source_frame {
    struct frame_key {
        struct source_position position;
        struct source_frame *caller;
    } key;
    uint32_t callee_lines[SUBSTANTIAL_LINES]; /* on which what is called here does such things */
    unsigned callee_line_count;
};

static struct source_position parse_position(struct parser *parser)
{
    struct source_position position = {0};
    position.file = (uint32_t)parse_number(parser, "a file number", UINT32_MAX);
    position.line = (uint32_t)parse_number(parser, "a line", UINT32_MAX);
    position.column = (uint32_t)parse_number(parser, "a column", UINT32_MAX);
    return position;
}

static struct source_frame *find_frame(struct parser *parser, struct frame_key key)
{
    struct source_frame *frame = map_get(&parser->source_frames, &key, sizeof key);
    if (!frame) {
        frame = new_array(parser, &parser->scratch, 1, sizeof *frame);
        frame->key = key;
        need_memory(parser, map_put(&parser->source_frames, &frame->key, sizeof key, frame));
    }
    return frame;
}

/* Between functions: each instance of a template may call another overload from the same line. */
void forget_source_frames(struct parser *parser)
{
    map_free(&parser->source_frames);
    map_free(&parser->latest_frames);
}

/* .loc file line column [, function_name label [+ offset], inlined_at file line column]
 * The caller is the latest .loc at that position. */
void parse_loc(struct parser *parser)
{
    struct frame_key key = {parse_position(parser), NULL};
    if (consume(parser, ",")) {
        while (parser->token.kind != TOKEN_END && !at(parser, "inlined_at"))
            advance(parser);
        demand(parser, "inlined_at");
        struct source_position call = parse_position(parser);
        key.caller = map_get(&parser->latest_frames, &call, sizeof call);
        if (!key.caller)
            key.caller = find_frame(parser, (struct frame_key){call, NULL});
    }
    struct source_frame *frame = find_frame(parser, key);
    need_memory(parser, map_put(&parser->latest_frames, &frame->key.position, sizeof key.position, frame));
    parser->body.source = frame;
}

void note_source(struct parser *parser, struct insn *insn)
{
    insn->source = parser->body.source;
    if (!(insn->form->flags & (FORM_TENSOR_CORE | FORM_BARRIER | FORM_ALIGNED)))
        return;
    for (const struct source_frame *frame = insn->source; frame && frame->key.caller;
         frame = frame->key.caller) {
        struct source_frame *caller = frame->key.caller;
        unsigned known = 0;
        while (known < caller->callee_line_count && caller->callee_lines[known] != frame->key.position.line)
            known++;
        if (known == caller->callee_line_count && known < SUBSTANTIAL_LINES)
            caller->callee_lines[caller->callee_line_count++] = frame->key.position.line;
    }
}

static const char *file_of(const struct parser *parser, const struct source_frame *frame)
{
    VEC_FOR_EACH (file, &parser->source_files)
        if (file->module_number == parser->module_number && file->number == frame->key.position.file &&
            frame->key.position.line)
            return file->name;
    return NULL;
}

/* NVIDIA's installers and conda give the toolkit a folder of its own. Elsewhere its headers are among others.
 */
bool is_toolkit_header(const char *file)
{
    static const char *const marks[] = {
        "-linux/include/",    "/include/crt/",    "/include/cooperative_groups",
        "/include/cccl/",     "/include/cuda/__", "/include/cuda_fp",
        "/include/cuda_bf16", "/include/sm_",     "/include/device_atomic"};
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
        if (strstr(file, marks[i]))
            return true;
    return false;
}

/* The toolkit's functions are wrappers in a program's kernel, however long; in one of CUB's, they are not. In
 * Python the wrappers are Triton's own functions, and a program's are not, however short. */
static bool is_wrapper(const struct parser *parser, const struct source_frame *frame, bool in_own_code)
{
    const char *file = file_of(parser, frame), *suffix = file ? strrchr(file, '.') : NULL;
    if (suffix && strcmp(suffix, ".py") == 0)
        return strstr(file, "/triton/language/") || strstr(file, "/triton/experimental/");
    return frame->key.caller->callee_line_count < SUBSTANTIAL_LINES ||
           (in_own_code && file && is_toolkit_header(file));
}

void name_source_lines(const struct parser *parser, struct function *function)
{
    for (size_t i = 0; i < function->insn_count; i++) {
        struct insn *insn = &function->insns[i];
        const struct source_frame *frame = insn->source, *outermost;
        insn->source = NULL;
        if (!frame)
            continue;
        for (outermost = frame; outermost->key.caller;)
            outermost = outermost->key.caller;
        const char *outermost_file = file_of(parser, outermost);
        bool in_own_code = outermost_file && !is_toolkit_header(outermost_file);
        while (frame->key.caller && is_wrapper(parser, frame, in_own_code))
            frame = frame->key.caller;
        insn->place.source_file = file_of(parser, frame);
        insn->place.source_line = frame->key.position.line;
        if (outermost != frame) {
            insn->place.caller_file = outermost_file;
            insn->place.caller_line = outermost->key.position.line;
        }
    }
}
