/* What a recording says of the run that it comes from: source lines and findings. */
#include "trace/parser.h"

/* "at" file ":" constant ["copy" "=" constant] */
void accept_source_line(struct parser *parser, struct place *place)
{
    if (!accept_keyword(parser, "at"))
        return;
    struct word name = expect_name(parser, "the name of a file");
    const struct symbol *file = find_symbol(parser, name);
    if (!file || !file->path)
        fail(parser, name.start, "no `file` line declares `%.*s`", (int)name.length, name.text);
    expect_mark(parser, ":");
    place->source_file = file->path;
    place->hides_source = file->is_out_of_reach;
    place->source_line = (unsigned)parse_constant(parser, "the line", 0, UINT32_MAX);
    uint64_t copy = accept_setting(parser, "copy") ? parse_constant(parser, "the copy", 1, UINT32_MAX) : 1;
    place->instruction = hash_bytes(HASH_START + (copy << 32 | place->source_line), name.text, name.length);
}

static enum finding_id parse_finding_id(struct parser *parser, bool must_be_error)
{
    struct word id = read_word(parser, "-");
    struct suggestion suggestion = suggestion_for(id.text, id.length);
    const tcemu_finding_kind *kind;
    for (size_t i = 0; (kind = tcemu_get_finding_kind(i)) != NULL; i++) {
        if (must_be_error && kind->status == TCEMU_OK)
            continue;
        if (word_is(id, kind->id))
            return (enum finding_id)i;
        suggestion_offer(&suggestion, kind->id, strlen(kind->id));
    }
    fail_unknown(parser, id, must_be_error ? "the id of an error" : "the id of a finding", &suggestion);
}

/* "stop" finding string */
void parse_stop(struct parser *parser, struct step *step)
{
    step->finding = parse_finding_id(parser, true);
    step->message = read_string(parser);
}

/* "found" finding string ["help" "=" string] [source line] */
void parse_found(struct parser *parser)
{
    struct carried_finding found = {.place = place_at(parser, here(parser))};
    found.id = parse_finding_id(parser, false);
    found.message = read_string(parser);
    found.help = accept_setting(parser, "help") ? read_string(parser) : NULL;
    accept_source_line(parser, &found.place);
    require_memory(parser, VEC_PUSH(&parser->trace->carried, found));
}
