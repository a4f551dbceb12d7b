#include "api/context.h"
#include "num/explain.h"

static enum type type_named(const char *name)
{
    return name ? type_from_name(name, strlen(name)) : TYPE_NONE;
}

unsigned tcemu_type_bits(const char *type)
{
    return type_bits(type_named(type));
}

/* Every A, B, D that the architecture has, a rule at a time. */
static void put_forms(struct text *text, enum arch arch)
{
    for (enum type input = 0; input < TYPE_COUNT; input++) {
        for (enum type d = 0; d < TYPE_COUNT; d++) {
            const struct dot_rule *rule = dot_rule_for(&(struct mma_arithmetic){arch, input, input, .d = d});
            if (rule && rule->inputs[0] == input)
                text_printf(text, "%s%s,%s,%s", text->length ? "  " : "", type_name(input),
                            type_name(rule->inputs[1] ? rule->inputs[1] : input), type_name(d));
        }
    }
}

static tcemu_status read_form(tcemu_context *context, const tcemu_dot_form *form,
                              struct mma_arithmetic *arithmetic)
{
    *arithmetic = (struct mma_arithmetic){context->arch, type_named(form->a_type), type_named(form->b_type),
                                          type_named(form->d_type), .saturate = form->saturate};
    if (!form->a_type || !form->b_type || !form->d_type)
        return report(&context->findings, FINDING_BAD_INPUT, NULL,
                      "a dot product needs the types of a, b and d");
    if (!mma_supports(arithmetic)) {
        struct text forms = {0};
        put_forms(&forms, context->arch);
        report(&context->findings, FINDING_BAD_INPUT, NULL,
               "%s has no instruction that multiplies `%s` by `%s` into `%s`", context->device.arch,
               form->a_type, form->b_type, form->d_type);
        report_help(&context->findings, "it has %s; 8-bit inputs of one kind mix freely",
                    text_string(&forms));
        text_free(&forms);
        return TCEMU_BAD_INPUT;
    }
    if (form->saturate && arithmetic->a != TYPE_S8 && arithmetic->a != TYPE_U8)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "only s8 and u8 dot products saturate");
    return TCEMU_OK;
}

static void pack_elements(const struct mma_arithmetic *arithmetic, const uint32_t *elements, size_t first,
                          size_t count, uint8_t *bytes)
{
    unsigned bits = dot_element_bits(arithmetic);
    memset(bytes, 0, MMA_K_BYTES);
    for (size_t k = 0; k < dot_length(arithmetic) && first + k < count; k++) {
        if (bits < 8)
            bytes[k * bits / 8] |= (elements[first + k] & low_mask(bits)) << k * bits % 8;
        else
            store_bytes(bytes + k * bits / 8, elements[first + k], bits / 8);
    }
}

tcemu_status tcemu_dot(tcemu_context *context, const tcemu_dot_form *form, const uint32_t *a,
                       const uint32_t *b, size_t count, uint32_t c, uint32_t *d, char **explanation)
{
    struct mma_arithmetic arithmetic;
    if (explanation)
        *explanation = NULL;
    tcemu_status status = read_form(context, form, &arithmetic);
    if (status != TCEMU_OK)
        return status;

    struct text text = {0};
    for (size_t first = 0; first < MAX(count, 1); first += dot_length(&arithmetic)) {
        uint8_t row[MMA_K_BYTES], column[MMA_K_BYTES];
        struct dot_working working;
        pack_elements(&arithmetic, a, first, count, row);
        pack_elements(&arithmetic, b, first, count, column);
        struct dot_operands operands = {row, column, .c = c};
        c = explanation ? dot_explain(&text, &arithmetic, &operands, first)
                        : dot_product(&arithmetic, &operands, &working);
    }
    *d = c;
    if (!explanation)
        return TCEMU_OK;
    *explanation = text_take(&text);
    return *explanation ? TCEMU_OK : report_out_of_memory(&context->findings);
}
