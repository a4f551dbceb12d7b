#include "ptx/parse/lexer.h"
#include "verify/stopwatch/stopwatch.h"

/* Leaves the reading in `cycle` and `time`, the block's readings in `at` and the thread's number in `thread`.
 */
static void put_reading(struct text *out)
{
    text_printf(out, "{ .reg .b64 cycle, time, at; .reg .b32 thread, block, size, part; .reg .pred first;\n"
                     "mov.u64 cycle, %%clock64; mov.u64 time, %%globaltimer;\n"
                     "mov.u32 thread, %%tid.z; mov.u32 block, %%ctaid.z;\n");
    for (const char *axis = "yx"; *axis; axis++)
        text_printf(
            out,
            "mov.u32 size, %%ntid.%c; mov.u32 part, %%tid.%c; mad.lo.u32 thread, thread, size, part;\n"
            "mov.u32 size, %%nctaid.%c; mov.u32 part, %%ctaid.%c; mad.lo.u32 block, block, size, part;\n",
            *axis, *axis, *axis, *axis);
    text_printf(out,
                "ld.param.u64 at, [tcemu_readings]; cvta.to.global.u64 at, at;\n"
                "mad.wide.u32 at, block, %zu, at;\n",
                sizeof(struct block_readings));
}

static void put_start(struct text *out)
{
    put_reading(out);
    text_printf(out,
                "setp.eq.u32 first, thread, 0; mov.u32 part, %%smid;\n"
                "@first st.global.u32 [at], part; @first st.global.v2.u64 [at+%zu], {cycle, time}; }\n",
                offsetof(struct block_readings, start));
}

static void put_stop(struct text *out)
{
    text_puts(out, "tcemu_stop:\n");
    put_reading(out);
    text_printf(out,
                "shr.u32 part, thread, 5; mad.wide.u32 at, part, %zu, at;\n"
                "st.global.v2.u64 [at+%zu], {cycle, time}; }\nret;\n",
                sizeof(struct reading), offsetof(struct block_readings, ends));
}

static const char hold_kernel[] =
    "\n.visible .entry " HOLD_KERNEL "() {\n"
    ".reg .b64 now, end; .reg .pred waits;\n"
    "mov.u64 end, %clock64; add.u64 end, end, 1000000;\n"
    "again: mov.u64 now, %clock64; setp.lt.u64 waits, now, end; @waits bra again;\n"
    "ret; }\n";

/* Text is copied lazily: `copied` is how far. */
struct rewriter {
    struct lexer lexer;
    const char *copied;
    struct text *out;
};

static void copy_up_to(struct rewriter *self, const char *end)
{
    text_append(self->out, self->copied, (size_t)(end - self->copied));
    self->copied = end;
}

/* From after the kernel's name to its end. */
static void rewrite_kernel(struct rewriter *self)
{
    struct token token = lexer_next(&self->lexer);
    const bool has_list = token_is(&token, "(");
    bool has_parameters = false;
    for (; has_list && token.kind != TOKEN_END && !token_is(&token, ")"); token = lexer_next(&self->lexer))
        has_parameters |= token_is(&token, ".param");
    copy_up_to(self, token.text);
    text_printf(self->out, has_list ? "%s.param .u64 tcemu_readings" : "(%s.param .u64 tcemu_readings)",
                has_parameters ? ", " : "");

    for (unsigned depth = 0; token.kind != TOKEN_END; token = lexer_next(&self->lexer)) {
        if (token_is(&token, "{") && depth++ == 0) {
            copy_up_to(self, token.text + 1);
            put_start(self->out);
        } else if (token_is(&token, "ret") || token_is(&token, "exit")) {
            copy_up_to(self, token.text);
            text_puts(self->out, "bra tcemu_stop");
            self->copied = token.text + strcspn(token.text, ";");
        } else if (token_is(&token, "}") && --depth == 0) {
            copy_up_to(self, token.text);
            put_stop(self->out);
            return;
        }
    }
}

/* The driver would compile them all. */
static void drop_kernel(struct rewriter *self, const char *start)
{
    copy_up_to(self, start);
    struct token token = lexer_next(&self->lexer);
    for (int depth = 0; token.kind != TOKEN_END; token = lexer_next(&self->lexer)) {
        depth += token_is(&token, "{");
        if (token_is(&token, "}") && --depth == 0)
            break;
    }
    self->copied = token.text + token.length;
}

bool stopwatch_insert(struct text *out, const char *ptx, const char *kernel)
{
    struct rewriter self = {lexer_start(ptx), ptx, out};
    bool found = false;
    struct token before = {.text = ""};
    for (struct token token; (token = lexer_next(&self.lexer)).kind != TOKEN_END; before = token) {
        if (!token_is(&token, ".entry"))
            continue;
        const struct token name = lexer_next(&self.lexer);
        found |= token_is(&name, kernel);
        if (token_is(&name, kernel))
            rewrite_kernel(&self);
        else
            drop_kernel(&self, token_is(&before, ".visible") || token_is(&before, ".weak") ? before.text
                                                                                           : token.text);
    }
    text_puts(out, self.copied);
    text_puts(out, hold_kernel);
    return found;
}
