#include "verify/common/command_line.h"

void put_shell_word(struct text *text, const char *word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=./:,@";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    text_printf(text, " %s", quote);
    for (; *word; word++)
        text_puts(text, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    text_puts(text, quote);
}

void put_given_options(struct text *text, const struct cli *cli, const char *names)
{
    VEC_FOR_EACH (given, &cli->given) {
        struct text name = {0};
        text_printf(&name, " %s ", given->name);
        if (strstr(names, text_string(&name))) {
            text_printf(text, " --%s", given->name);
            if (*given->value)
                put_shell_word(text, given->value);
        }
        text_free(&name);
    }
}
