/* Guesses what ptxas makes of each instruction, for the timing model (see timing/instruction.h). This runs
 * while registers still have the numbers that the PTX gave them, so most are written only once. */
#include <fnmatch.h>

#include "ptx/flow.h"
#include "ptx/insns/operands.h"
#include "ptx/special.h"

/* What the instruction that uses a result can do along with its own work. */
enum fusion {
    FUSES_NOT,
    FUSES_PRODUCT,
    FUSES_SUM,
    FUSES_LOGIC,
    FUSES_FLOAT_PRODUCT,
    FUSES_FLOAT_SUM,
    FUSES_SELECT,
    FUSES_TEST,
    FUSES_NARROWING,
    FUSES_PAIR,
};

/* The first pattern that matches holds. The longer recipes follow ptxas's code for sm_90a. */
static const struct row_of_recipes {
    const char *pattern, *recipe;
    enum fusion fusion;
} recipes[] = {
    {"mov.b32", "", FUSES_PAIR},
    {"mov.*", "", FUSES_NOT},
    {"cvta.*", "", FUSES_NOT},
    {"ld.param*", "k", FUSES_NOT},
    {"ld.const*", "k", FUSES_NOT},
    {"st.param*", "", FUSES_NOT},
    {"cvt.s64.s32", "a", FUSES_NOT},
    {"cvt.[su]*.[su][0-9]*", "", FUSES_NOT},
    {"neg.*f*", "", FUSES_NOT},
    {"abs.*f*", "", FUSES_NOT},
    {"not.*", "", FUSES_NOT},
    {"*.pred", "a", FUSES_LOGIC},
    {"div.*f64", "sdddddddb", FUSES_NOT},
    {"sqrt.*f64", "sdddddddb", FUSES_NOT},
    {"rcp.*f64", "sdddddb", FUSES_NOT},
    {"cvt.*f64*", "ss", FUSES_NOT},
    {"[!ls]*.f64", "d", FUSES_NOT},
    {"sub.*f64", "d", FUSES_NOT},
    {"div.approx*", "sf", FUSES_NOT},
    {"div.full*", "afsff", FUSES_NOT},
    {"div.*f32", "sfffffb", FUSES_NOT},
    {"div.[su]64", "bssassmmmmmmmmmmmmmmmmaaaaaab", FUSES_NOT},
    {"rem.[su]64", "bssassmmmmmmmmmmmmmmmmaaaaaab", FUSES_NOT},
    {"div.*", "ssismmmimpipia", FUSES_NOT},
    {"rem.*", "ssismmmimpipia", FUSES_NOT},
    {"ex2.approx.f32", "afsf", FUSES_NOT},
    {"*.approx*x2", "ss", FUSES_NOT},
    {"*.approx*", "s", FUSES_NOT},
    {"rcp.*", "sfffb", FUSES_NOT},
    {"sqrt.*", "sffffb", FUSES_NOT},
    {"cvt.r?i.*", "s", FUSES_NOT},
    {"cvt.rn.*f16.f32", "a", FUSES_NARROWING},
    {"cvt.f32.*f16", "f", FUSES_NOT},
    {"popc.*", "s", FUSES_NOT},
    {"clz.*", "si", FUSES_NOT},
    {"bfind.*", "s", FUSES_NOT},
    {"brev.*", "s", FUSES_NOT},
    {"fma.*f32x2", "ff", FUSES_NOT},
    {"fma.*", "f", FUSES_NOT},
    {"mad.*f32", "f", FUSES_NOT},
    {"mul.r*f*", "f", FUSES_NOT},
    {"add.r*f*", "f", FUSES_NOT},
    {"sub.r*f*", "f", FUSES_NOT},
    {"mul.*f*", "f", FUSES_FLOAT_PRODUCT},
    {"add.*f*", "f", FUSES_FLOAT_SUM},
    {"sub.*f*", "f", FUSES_FLOAT_SUM},
    {"mul.*64", "mmm", FUSES_NOT},
    {"mad.*64", "mmm", FUSES_NOT},
    {"mul.*", "m", FUSES_PRODUCT},
    {"mad*", "m", FUSES_NOT},
    {"dp?a.*", "m", FUSES_NOT},
    {"add.?64", "ii", FUSES_SUM},
    {"sub.?64", "ii", FUSES_SUM},
    {"add*", "i", FUSES_SUM},
    {"sub*", "i", FUSES_SUM},
    {"shl.*", "i", FUSES_PRODUCT},
    {"and.*", "a", FUSES_LOGIC},
    {"or.*", "a", FUSES_LOGIC},
    {"xor.*", "a", FUSES_LOGIC},
    {"selp.?64", "aa", FUSES_NOT},
    {"selp.*", "a", FUSES_SELECT},
    {"setp.*.[bsu]64", "aa", FUSES_NOT},
    {"setp.*", "a", FUSES_TEST},
    {"shfl.*", "h", FUSES_NOT},
    {"redux.*", "h", FUSES_NOT},
    {"match.*", "h", FUSES_NOT},
    {"movmatrix.*", "h", FUSES_NOT},
    {"vote.*", "aa", FUSES_NOT},
    {"elect.*", "aa", FUSES_NOT},
    {"br[ax]*", "b", FUSES_NOT},
    {"call*", "b", FUSES_NOT},
    {"wgmma.commit*", "", FUSES_NOT},
};

struct register_facts {
    struct insn *writer; /* the last so far */
    enum fusion fusion;  /* of the writer */
    unsigned writes, reads, reads_as_address;
    bool is_constant, is_choice, is_varying, is_loaded, is_guard, has_fused, has_reciprocal;
};

struct analysis {
    struct register_facts *registers;
    struct map rows; /* from a spelling to its row of recipes */
    const struct insn *block_start;
};

/* Steps through the registers of an instruction. */
struct cursor {
    const struct insn *insn;
    unsigned operand, item;
};

static const struct operand *next_register(struct cursor *at)
{
    while (at->operand < at->insn->operand_count) {
        const struct operand *whole = &at->insn->operands[at->operand];
        const struct operand *part = at->item ? &whole->items[at->item - 1] : whole;
        if (at->item++ == whole->count)
            *at = (struct cursor){at->insn, at->operand + 1, 0};
        if (part->kind == OPERAND_REGISTER)
            return part;
    }
    return NULL;
}

#define FOR_EACH_REGISTER(operand, instruction)                           \
    for (struct cursor at = {instruction, 0, 0}; at.insn; at.insn = NULL) \
        for (const struct operand *operand; (operand = next_register(&at)) != NULL;)

/* By its form, whatever the order of its modifiers. */
static bool is_named(const struct insn *insn, const char *start)
{
    return strncmp(insn->form->syntax, start, strlen(start)) == 0;
}

static const struct row_of_recipes *look_up(struct analysis *self, const struct insn *insn)
{
    static const struct row_of_recipes arithmetic = {"", "a", FUSES_NOT}, other = {"", "o", FUSES_NOT},
                                       special_register = {"", "k", FUSES_NOT},
                                       inserted = {"", "", FUSES_NOT};
    static const struct row_of_recipes shared_address = {"", "ku",
                                                         FUSES_NOT}; /* it includes the block's rank */
    if (insn->form == &special_register_form)
        return &special_register;
    if (!*insn->form->syntax)
        return insn->form == &shared_address_form ? &shared_address : &inserted;
    const char *text = insn->spelling->text;
    const struct row_of_recipes *row = map_get(&self->rows, text, strlen(text));
    for (size_t i = 0; !row && i < ARRAY_SIZE(recipes); i++)
        if (fnmatch(recipes[i].pattern, text, 0) == 0)
            row = &recipes[i];
    row = row ? row : insn->is_scalar ? &arithmetic : &other;
    map_put(&self->rows, text, strlen(text), (void *)row); /* only to save time */
    return row;
}

static bool is_constant(const struct analysis *self, const struct operand *operand)
{
    return operand->kind == OPERAND_CONSTANT ||
           (operand->kind == OPERAND_REGISTER && self->registers[operand->row].is_constant);
}

/* Of constants. */
static bool is_choice(const struct analysis *self, const struct operand *operand)
{
    return is_constant(self, operand) ||
           (operand->kind == OPERAND_REGISTER && self->registers[operand->row].is_choice);
}

static bool fuses(enum fusion first, enum fusion second)
{
    return (second == FUSES_SUM && (first == FUSES_PRODUCT || first == FUSES_SUM)) ||
           (second == FUSES_LOGIC && (first == FUSES_LOGIC || first == FUSES_TEST)) ||
           (second == FUSES_FLOAT_SUM && first == FUSES_FLOAT_PRODUCT) ||
           (second == FUSES_TEST && first == FUSES_SELECT) ||
           (second == FUSES_PAIR && first == FUSES_NARROWING);
}

/* Lets the instruction take over the work of one that feeds nothing else. */
static bool fuse(struct analysis *self, const struct insn *insn, enum fusion fusion)
{
    FOR_EACH_REGISTER(operand, insn)
    {
        const struct register_facts *source = &self->registers[operand->row];
        if (operand->is_read && source->writes == 1 && source->reads == 1 &&
            source->writer >= self->block_start && !source->has_fused && fuses(source->fusion, fusion) &&
            *source->writer->timed.recipe &&
            (source->fusion != FUSES_SELECT || is_constant(self, &source->writer->operands[1]))) {
            source->writer->timed.recipe = "";
            return true;
        }
    }
    return false;
}

/* A constant divisor becomes a multiplication, and a reciprocal is computed only once. */
static const char *division_recipe(struct analysis *self, const struct insn *insn, const char *recipe)
{
    const struct operand *divisor = &insn->operands[2];
    const bool is_float = type_is_float(insn_type(insn, 0));
    if (is_constant(self, divisor))
        return is_float ? "f" : "mai";
    struct register_facts *facts = &self->registers[divisor->row];
    const bool is_known = facts->has_reciprocal;
    facts->has_reciprocal = facts->writes == 1;
    return !is_known ? recipe : is_float ? "ff" : "mimpipia";
}

/* A cp.async whose size is all or nothing is only guarded. Any other size goes into the address. */
static const char *copy_recipe(const struct analysis *self, const struct insn *insn)
{
    const struct operand *size = &insn->operands[3];
    const bool is_any = insn->operand_count > 3 && size->kind == OPERAND_REGISTER && size->bits == 32 &&
                        !is_choice(self, size);
    return is_any ? "aiaiiC" : "C";
}

static const char *uniform_recipe(const char *recipe)
{
    static const char *const of_length[] = {"", "u", "uu", "uuu"};
    return of_length[MIN(strlen(recipe), ARRAY_SIZE(of_length) - 1)];
}

/* Only integer work can move to the uniform pipe. */
static bool is_integer_work(const struct insn *insn)
{
    return !*insn->form->syntax || is_named(insn, "mov.") || is_named(insn, "cvta") ||
           is_named(insn, "mapa") ||
           (insn->is_scalar && !type_is_float(insn_type(insn, 0)) && !type_is_float(insn_type(insn, 1)));
}

static bool differs_by_lane(const struct analysis *self, const struct insn *insn)
{
    if (insn->form == &special_register_form)
        return special_register_differs_by_lane(insn->operands[1].value);
    if (!is_integer_work(insn))
        return insn_space(insn, 0) != STATE_PARAM && !has(insn, MOD_IDX);
    FOR_EACH_REGISTER(operand, insn)
    if (operand->is_read && self->registers[operand->row].is_varying)
        return true;
    return false;
}

/* Registers are taken to be the same in all lanes until they are shown not to be. A pass follows a value once
 * round a loop; the limit keeps a contrived chain from taking quadratic time. */
static void find_varying(struct analysis *self, const struct function *function)
{
    enum { MOST_PASSES = 32 };
    bool changed = true;
    for (unsigned pass = 0; changed && pass < MOST_PASSES; pass++) {
        changed = false;
        for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count;
             insn++) {
            const bool differs = differs_by_lane(self, insn);
            FOR_EACH_REGISTER(operand, insn)
            {
                changed |= differs && operand->is_written && !self->registers[operand->row].is_varying;
                self->registers[operand->row].is_varying |= differs && operand->is_written;
            }
        }
    }
}

static enum driver_line driver_line_of(const struct insn *insn)
{
    if (insn->form == &special_register_form)
        return special_register_line(insn->operands[1].value);
    const bool makes_generic = is_named(insn, "cvta") && !is_named(insn, "cvta.to");
    return makes_generic && insn_space(insn, 0) == STATE_PARAM ? LINE_OF_PARAMETERS_ADDRESS : NO_DRIVER_LINE;
}

/* What an instruction's registers have in common. */
struct survey {
    bool reads_constants, reads_load;
    bool is_uniform;                           /* all of them */
    bool is_needed, is_written_once, is_guard; /* its results */
};

static struct survey survey_registers(const struct analysis *self, const struct insn *insn,
                                      enum fusion fusion)
{
    struct survey all = {.reads_constants = true, .is_uniform = true, .is_written_once = true};
    FOR_EACH_REGISTER(operand, insn)
    {
        const struct register_facts *facts = &self->registers[operand->row];
        const bool adds_offset =
            fusion == FUSES_SUM && is_constant(self, &insn->operands[2]) && facts->writes == 1;
        all.reads_constants &= !operand->is_read || facts->is_constant;
        all.reads_load |= operand->is_read && facts->is_loaded;
        all.is_uniform &= !facts->is_varying;
        all.is_needed |= operand->is_written && facts->reads > (adds_offset ? facts->reads_as_address : 0);
        all.is_written_once &= !operand->is_written || facts->writes == 1;
        all.is_guard |= operand->is_written && facts->is_guard;
    }
    return all;
}

static void note_results(struct analysis *self, struct insn *insn, enum fusion fusion, bool has_fused,
                         bool is_known)
{
    const enum state_space space = *insn->form->syntax ? insn_space(insn, 0) : STATE_CONST;
    const bool loads = (is_named(insn, "ld.") || is_named(insn, "atom")) &&
                       (space == STATE_GLOBAL || space == STATE_GENERIC);
    FOR_EACH_REGISTER(operand, insn)
    {
        struct register_facts *facts = &self->registers[operand->row];
        if (!operand->is_written)
            continue;
        facts->writer = insn;
        facts->fusion = fusion;
        facts->has_fused = has_fused;
        facts->is_constant = is_known;
        facts->is_choice = fusion == FUSES_SELECT && is_choice(self, &insn->operands[1]) &&
                           is_choice(self, &insn->operands[2]);
        facts->is_loaded |= loads || (insn->timed.reads_global_load && !*insn->timed.recipe);
    }
}

static void describe(struct analysis *self, struct insn *insn)
{
    const struct row_of_recipes *row = look_up(self, insn);
    const struct survey registers = survey_registers(self, insn, row->fusion);
    const char *recipe = row->recipe;
    const bool is_pure = insn->is_scalar || is_named(insn, "mov.") || !*insn->form->syntax;
    const bool is_needed = !is_pure || registers.is_needed;
    const bool is_folded = is_pure && !insn->guard && *recipe != WORK_CONSTANT && registers.reads_constants;
    const bool is_known = is_folded && registers.is_written_once;
    if (is_named(insn, "div") || is_named(insn, "rem"))
        recipe = division_recipe(self, insn, recipe);
    if (is_named(insn, "cp.async.ca|cg"))
        recipe = copy_recipe(self, insn);
    if (is_folded)
        recipe = is_known || row->fusion == FUSES_TEST ? "" : "i";
    if (registers.is_uniform && is_integer_work(insn) && !strpbrk(recipe, "sk"))
        recipe = uniform_recipe(recipe);
    if (!is_needed)
        recipe = "";
    const bool makes_pair = row->fusion == FUSES_PAIR && insn->operands[1].count == 2;
    const bool has_fused = (*recipe || makes_pair) && fuse(self, insn, row->fusion);
    if (has_fused && row->fusion == FUSES_TEST) /* it only gets a predicate back */
        recipe = "";
    if (registers.is_guard && *recipe && insn->is_scalar)
        recipe = recipe[1] ? "ap" : "p";
    insn->timed = (struct instruction){recipe,
                                       &insn->uses,
                                       &insn->place,
                                       is_needed ? driver_line_of(insn) : NO_DRIVER_LINE,
                                       registers.reads_load,
                                       .needs_register = !registers.is_uniform && !is_known};
    note_results(self, insn, row->fusion, has_fused, is_known);
}

/* ptxas lays blocks out afresh, and predicates a few instructions rather than branch round them. */
static void describe_branch(const struct analysis *self, const struct function *function, struct insn *branch)
{
    enum { MOST_PREDICATED = 5 };
    if (!(branch->form->flags & FORM_BRANCH) || branch->operands[0].kind != OPERAND_LABEL)
        return;
    const struct insn *target = &function->insns[branch->operands[0].value];
    size_t skipped = 0;
    for (const struct insn *insn = branch + 1; insn < target && skipped <= MOST_PREDICATED; insn++) {
        const bool stays = insn->form->flags & FORM_BRANCH || is_named(insn, "cp.");
        skipped += stays ? MOST_PREDICATED + 1 : strlen(insn->timed.recipe);
    }
    branch->timed.falls_through = target == branch + 2;
    const bool leaves = is_named(target, "ret") || is_named(target, "exit");
    if (target > branch + 2 && !leaves && branch->guard && self->registers[branch->guard->row].is_varying &&
        !has(branch, MOD_UNI))
        branch->timed.recipe = "by";
    if (target->rank > branch->rank && (!branch->guard || (target > branch && skipped <= MOST_PREDICATED)))
        branch->timed.recipe = "";
}

/* ptxas works out the address of shared memory again and again, but uses one that every way here has just
 * passed. It keeps none from one round of a loop to the next, unless that only polls. */
static bool reuse_shared_addresses(const struct function *function, struct flow *flow)
{
    enum { LONGEST_POLL = 12 };
    uint32_t *earliest_sources = arena_alloc(&flow->arena, flow->block_count + 1, sizeof *earliest_sources);
    if (!earliest_sources)
        return false;
    for (uint32_t i = 0; i < flow->block_count; i++)
        earliest_sources[i] = UINT32_MAX;
    for (const struct block *block = flow->blocks; block < flow->blocks + flow->block_count; block++) {
        for (const uint32_t *next = block->successors; next < block->successors + block->successor_count;
             next++) {
            const bool loops = block->end > flow->blocks[*next].first + LONGEST_POLL;
            earliest_sources[*next] = MIN(earliest_sources[*next], loops ? 0 : block->end);
        }
    }
    uint32_t known_at = UINT32_MAX;
    for (uint32_t i = 0; i < flow->block_count; i++) {
        known_at = earliest_sources[i] > known_at ? known_at : UINT32_MAX;
        for (uint32_t at = flow->blocks[i].first; at < flow->blocks[i].end; at++) {
            struct insn *insn = &function->insns[at];
            if (insn->form != &shared_address_form || !*insn->timed.recipe)
                continue;
            if (known_at == UINT32_MAX)
                known_at = at;
            else
                insn->timed.recipe = "";
        }
    }
    return true;
}

static void count_uses(struct analysis *self, const struct insn *insn)
{
    if (insn->guard) {
        self->registers[insn->guard->row].reads++;
        self->registers[insn->guard->row].is_guard = true;
    }
    FOR_EACH_REGISTER(operand, insn)
    {
        struct register_facts *facts = &self->registers[operand->row];
        facts->writes += operand->is_written;
        facts->reads += operand->is_read;
        facts->reads_as_address += operand->is_address;
    }
}

bool write_recipes(struct function *function, struct flow *flow)
{
    struct analysis self = {arena_alloc(&flow->arena, function->register_count + 1, sizeof *self.registers),
                            .rows = {0}};
    if (!self.registers)
        return false;
    for (size_t i = 0; i < function->insn_count; i++)
        count_uses(&self, &function->insns[i]);
    find_varying(&self, function);
    for (const struct block *block = flow->blocks; block < flow->blocks + flow->block_count; block++) {
        self.block_start = &function->insns[block->first];
        for (uint32_t i = block->first; i < block->end; i++)
            describe(&self, &function->insns[i]);
    }
    for (size_t i = 0; i < function->insn_count; i++)
        describe_branch(&self, function, &function->insns[i]);
    map_free(&self.rows);
    return reuse_shared_addresses(function, flow);
}
