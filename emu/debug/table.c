#include "debug/table.h"

#include "base/vec.h"

void table_put(struct text *text, struct text *cells, const char *indent, enum alignment alignment)
{
    VEC(size_t) widths = {0};
    size_t column = 0, length;
    for (const char *at = text_string(cells); *at && !cells->failed; at += length + (at[length] != '\0')) {
        length = strcspn(at, "\t\n");
        if (column < widths.count)
            widths.items[column] = MAX(widths.items[column], length);
        else
            cells->failed = !VEC_PUSH(&widths, length);
        column = at[length] == '\t' ? column + 1 : 0;
    }
    column = 0;
    for (const char *at = text_string(cells); *at && !cells->failed; at += length + (at[length] != '\0')) {
        length = strcspn(at, "\t\n");
        bool is_last = at[length] != '\t';
        int width = widths.items ? (int)widths.items[column] : 0;
        size_t mark = *at == '<';
        if (alignment == ALIGN_LEFT || mark)
            width = is_last ? 0 : -width;
        text_printf(text, "%s%*.*s%s", column ? "  " : indent, width, (int)(length - mark), at + mark,
                    is_last ? "\n" : "");
        column = is_last ? 0 : column + 1;
    }
    text->failed |= cells->failed;
    VEC_FREE(&widths);
    text_free(cells);
}
