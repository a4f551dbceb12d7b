/* A trace may come from a stranger, so the files that it names must be in or below its own folder, or the one
 * that the user has allowed. Symbolic links are followed first. */
#include <sys/stat.h>

#include "trace/parser.h"

/* NULL if there is no such file. */
static const char *resolve(struct parser *parser, const char *path)
{
    char *resolved = path ? realpath(path, NULL) : NULL;
    if (!resolved)
        return NULL;
    const char *kept = arena_string(&parser->trace->arena, resolved, strlen(resolved));
    free(resolved);
    require_memory(parser, kept != NULL);
    return kept;
}

static bool is_below(const char *path, const char *folder)
{
    size_t length = folder && folder[1] ? strlen(folder) : 0;
    return path && folder && strncmp(path, folder, length) == 0 && path[length] == '/';
}

bool may_read(struct parser *parser, const char *path)
{
    const char *resolved = resolve(parser, path);
    return is_below(resolved, resolve(parser, parser->source->folder)) ||
           is_below(resolved, resolve(parser, parser->source->allowed_folder));
}

const char *locate_data_file(struct parser *parser, struct cursor at, const char *name)
{
    const char *folder = resolve(parser, parser->source->folder);
    if (!folder)
        reject_trace(parser, FINDING_FILE_ERROR, at, "this trace has no folder in which to find %s", name);
    text_printf(&parser->scratch, "%s/%s", *name == '/' ? "" : folder, name);
    const char *path = resolve(parser, text_string(&parser->scratch));
    text_free(&parser->scratch);
    struct stat file;
    if (!path || stat(path, &file) != 0)
        reject_trace(parser, FINDING_FILE_ERROR, at, "there is no file %s in %s", name, folder);
    if (!may_read(parser, path)) {
        const struct place place = place_at(parser, at);
        report(parser->findings, FINDING_FILE_ERROR, &place, "%s is outside the trace's folder", name);
        report_help(parser->findings, "if you trust the trace, add --allow-files %.*s",
                    (int)MAX(strrchr(path, '/') - path, 1), path);
        abandon_parse(parser, parser->cursor);
    }
    if (!S_ISREG(file.st_mode) || (uint64_t)file.st_size > MAX_PARSER_BYTES)
        reject_trace(parser, FINDING_FILE_ERROR, at, "%s is not an ordinary file of at most %u GiB", name,
                     (unsigned)(MAX_PARSER_BYTES >> 30));
    return path;
}
