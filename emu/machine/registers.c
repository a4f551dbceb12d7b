#include "machine/units.h"

enum { WATCH_LOADS = WATCH_SHARED_LOAD | WATCH_TMEM_LOAD };

static struct row_list tmem_registers(const struct tmem_access_op *access)
{
    return (struct row_list){(const struct row *const *)access->registers,
                             access->repeats * tmem_shape_registers(access->shape)};
}

struct row_list op_values(const struct op *op)
{
    switch (op->kind) {
    case OP_STORE:
    case OP_ATOMIC:
    case OP_STORE_ASYNC:
        return (struct row_list){op->access.values, op->access.count};
    case OP_STMATRIX:
    case OP_MOVMATRIX:
        return (struct row_list){op->matrix.values, ARRAY_SIZE(op->matrix.values)};
    case OP_WGMMA:
        return (struct row_list){op->wgmma.a, op->wgmma.form.a_in_registers ? A_FRAGMENT_REGISTERS : 0};
    case OP_WARP_MMA:
        return (struct row_list){op->warp_mma.values, ARRAY_SIZE(op->warp_mma.values)};
    case OP_TMEM_STORE:
        return tmem_registers(&op->tmem_access);
    default:
        return (struct row_list){0};
    }
}

struct row_list op_results(const struct op *op)
{
    switch (op->kind) {
    case OP_LOAD:
    case OP_ATOMIC:
        return (struct row_list){(const struct row *const *)op->access.results, op->access.count};
    case OP_LDMATRIX:
    case OP_MOVMATRIX:
        return (struct row_list){(const struct row *const *)op->matrix.results,
                                 ARRAY_SIZE(op->matrix.results)};
    case OP_WARP_MMA:
        return (struct row_list){(const struct row *const *)op->warp_mma.results,
                                 fragment_registers(&op->warp_mma.form, FRAGMENT_D)};
    case OP_TMEM_LOAD:
        return tmem_registers(&op->tmem_access);
    default:
        return (struct row_list){0};
    }
}

/* As opposed to the memory that they touch. */
static bool are_operations_observed(const struct cluster *cluster)
{
    for (const struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->issue || observer->complete)
            return true;
    return false;
}

bool warp_show_registers(struct warp *warp, const struct row *rows, uint32_t count)
{
    struct register_file *file = &warp->registers;
    if (!file->watched && !are_operations_observed(warp->cta->cluster))
        return true;
    count += LOCAL_ROWS;
    uint8_t *watched = realloc(file->watched, count);
    file->watched = watched ? watched : file->watched;
    uint32_t *numbers = realloc(file->load_numbers, count * sizeof *numbers);
    file->load_numbers = numbers ? numbers : file->load_numbers;
    if (!watched || !numbers)
        return false;
    memset(watched + file->count, 0, count - file->count);
    file->rows = rows;
    file->count = count;
    return true;
}

/* Loads of one kind finish in order, so using one waits for those before it too. */
static void use(struct warp *warp, const struct place *place, uint32_t row)
{
    struct register_file *file = &warp->registers;
    if (row == NO_ROW || !(file->watched[row] & WATCH_LOADS))
        return;
    bool is_tmem = file->watched[row] & WATCH_TMEM_LOAD;
    file->watched[row] &= ~WATCH_LOADS;
    if (file->load_numbers[row] <= file->used_loads[is_tmem])
        return;
    file->used_loads[is_tmem] = file->load_numbers[row];
    machine_execute(warp,
                    &(struct op){OP_WAIT_GROUP, place, warp->alive,
                                 .group = {is_tmem ? GROUP_USED_TMEM : GROUP_USED_SHARED,
                                           .pending = file->loads[is_tmem] - file->used_loads[is_tmem]}});
}

void registers_before(struct warp *warp, const struct op *op)
{
    struct row_list values = op_values(op);
    for (unsigned i = 0; i < values.count; i++)
        use(warp, op->place, register_index(&warp->registers, values.rows[i]));
}

void registers_after(struct warp *warp, const struct op *op)
{
    struct register_file *file = &warp->registers;
    if (op->kind == OP_WAIT_GROUP && op->group.kind == GROUP_TMEM_LOAD)
        file->used_loads[true] = file->loads[true];
    if (!op_loads_shared(op) && op->kind != OP_TMEM_LOAD)
        return;
    bool is_tmem = op->kind == OP_TMEM_LOAD;
    struct row_list results = op_results(op);
    file->loads[is_tmem]++;
    for (unsigned i = 0; i < results.count; i++) {
        uint32_t row = register_index(file, results.rows[i]);
        if (row != NO_ROW) {
            file->watched[row] = (file->watched[row] & ~WATCH_LOADS) | WATCH_SHARED_LOAD << is_tmem;
            file->load_numbers[row] = file->loads[is_tmem];
        }
    }
}

/* The assembler mostly removes a mov, so its result is still that of the load. */
void machine_compute(struct warp *warp, const struct computation *computation)
{
    struct register_file *file = &warp->registers;
    const struct register_uses *uses = computation->uses;
    unsigned load = 0, any = uses->dependence == DEPENDS_ON_POISON ? WATCH_OBSERVER : 0;
    uint32_t number = 0;
    for (unsigned i = 0; i < uses->sources + uses->results; i++) {
        uint32_t row = computation_row(computation, i);
        unsigned watched = row == NO_ROW ? 0 : file->watched[row];
        any |= watched;
        if (i >= uses->sources) {
            file->watched[row] = (uint8_t)((watched & ~WATCH_LOADS) | load);
            file->load_numbers[row] = number;
        } else if (watched & WATCH_LOADS && !is_move(uses)) {
            use(warp, computation->place, row);
        } else if (watched & WATCH_LOADS && file->load_numbers[row] > number) {
            load = watched & WATCH_LOADS;
            number = file->load_numbers[row];
        }
    }
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next)
        if (observer->compute && any & WATCH_OBSERVER)
            observer->compute(observer, warp, computation);
}

void machine_assign(struct warp *warp, const struct place *place, uint32_t lanes, enum dependence dependence,
                    uint32_t to, uint32_t from)
{
    const uint8_t *watched = warp->registers.watched;
    const struct register_uses uses = {dependence, 1, 1, (const uint32_t[]){from, to}};
    if (watched && to != NO_ROW &&
        (dependence == DEPENDS_ON_POISON || watched[to] || (from != NO_ROW && watched[from])))
        machine_compute(warp, &(struct computation){place, lanes, .uses = &uses});
}
