#include "verify/scalar/kernel.h"

static unsigned register_bits(enum type type)
{
    return type == TYPE_PRED ? 16 : type_bits(type);
}

static void put_load(struct text *ptx, struct scalar_operand source, unsigned i)
{
    if (source.role == ROLE_TABLE)
        return;
    unsigned bits = MAX(type_bits(source.type), 16); /* `not` takes nothing narrower */
    text_printf(ptx, "  .reg .b%u s%u;\n  ld.global.b%u s%u, [in+%u];\n  not.b%u s%u, s%u;\n", bits, i, bits,
                i, 8 * i, bits, i, i);
    if (source.role == ROLE_CARRY)
        text_printf(ptx, "  cvt.u32.u16 word, s%u;\n  add.cc.u32 word, word, 0xffffffff;\n", i);
    else if (source.type == TYPE_PRED)
        text_printf(ptx, "  .reg .pred narrow%u;\n  setp.ne.b16 narrow%u, s%u, 0;\n", i, i, i);
    else if (type_bits(source.type) == 8)
        text_printf(ptx, "  .reg .b8 narrow%u;\n  cvt.u8.u16 narrow%u, s%u;\n", i, i, i);
}

static void put_instruction(struct text *ptx, const struct scalar_form *form, unsigned table)
{
    text_printf(ptx, "  %s %s%s", form->spelling, form->result == TYPE_PRED ? "p" : "d",
                form->has_predicate ? "|q" : "");
    for (unsigned i = 0; i < form->source_count; i++) {
        if (form->sources[i].role == ROLE_TABLE)
            text_printf(ptx, ", %u", table);
        else if (form->sources[i].role != ROLE_CARRY)
            text_printf(ptx, ", %s%s%u%s", form->has_vector && i == 0 ? "{" : "",
                        type_bits(form->sources[i].type) < 16 ? "narrow" : "s", i,
                        form->has_vector && i == 3 ? "}" : "");
    }
    text_puts(ptx, ";\n");
}

static void put_stores(struct text *ptx, const struct scalar_form *form)
{
    unsigned bits = register_bits(form->result), bytes = type_bytes(form->result);
    if (form->sets_carry)
        text_puts(ptx, "  addc.u32 word, 0, 0;\n  setp.ne.u32 q, word, 0;\n");
    if (form->result == TYPE_PRED)
        text_puts(ptx, "  selp.b16 d, 1, 0, p;\n");
    text_printf(ptx, "  st.global.b%u [out], d;\n", 8 * bytes);
    if (scalar_outputs_per_input(form) == 2)
        text_printf(ptx, "  selp.b%u d, 1, 0, q;\n  st.global.b%u [out+%u], d;\n", bits, 8 * bytes, bytes);
}

void scalar_put_header(struct text *ptx, enum arch arch)
{
    text_printf(ptx, ".version %s\n.target %s\n.address_size 64\n", arch == ARCH_SM90A ? "8.2" : "8.8",
                arch_devices[arch].arch);
}

void scalar_put_kernel(struct text *ptx, const char *name, const struct scalar_form *form, unsigned table)
{
    text_printf(
        ptx,
        ".visible .entry %s(.param .u64 inputs, .param .u64 outputs)\n{\n"
        "  .reg .pred p, q;\n  .reg .b32 word, thread;\n  .reg .b64 in, out;\n  .reg .b%u d;\n"
        "  mov.u32 word, %%ctaid.x;\n  mov.u32 thread, %%tid.x;\n  mad.lo.u32 thread, word, %d, thread;\n"
        "  ld.param.u64 in, [inputs];\n  mad.wide.u32 in, thread, %u, in;\n"
        "  ld.param.u64 out, [outputs];\n  mad.wide.u32 out, thread, %u, out;\n",
        name, register_bits(form->result), SCALAR_BLOCK_THREADS, 8 * form->source_count,
        type_bytes(form->result) * scalar_outputs_per_input(form));
    for (unsigned i = 0; i < form->source_count; i++)
        put_load(ptx, form->sources[i], i);
    put_instruction(ptx, form, table);
    put_stores(ptx, form);
    text_puts(ptx, "  ret;\n}\n");
}
