/* Global memory that a TMA store writes. A flag that is set before the store has been waited for is harmless
 * until somebody who has read the flag reads the data, so that is where it is reported. */
#include <inttypes.h>

#include "check/checker.h"

enum { MOST_PUBLICATIONS = 4096 };

static bool overlaps(const struct stored_rows *rows, const struct span *span)
{
    uint64_t end = span->address + span->size;
    if (end <= rows->start)
        return false;
    uint64_t last = rows->pitch ? MIN((end - 1 - rows->start) / rows->pitch, rows->count - 1U) : 0;
    return span->address < rows->start + last * rows->pitch + rows->bytes;
}

static void note_stored_row(struct checker *checker, const struct span *span)
{
    struct record record = current_record(checker, CHANNEL_BULK_WRITTEN, true);
    struct pending_store *last = &checker->stores[(checker->store_count + STORES_KEPT - 1) % STORES_KEPT];
    struct stored_rows *rows = &last->rows;
    checker->self->unread_store = record;
    checker->stored = (struct address_range){checker->store_count ? MIN(checker->stored.start, span->address)
                                                                  : span->address,
                                             MAX(checker->stored.end, span->address + span->size)};
    if (last->record.time == record.time && last->record.warp == record.warp && rows->bytes == span->size &&
        span->address > rows->start &&
        (rows->count == 1 || span->address == rows->start + rows->count * rows->pitch)) {
        rows->pitch = (span->address - rows->start) / rows->count++;
        return;
    }
    checker->stores[checker->store_count++ % STORES_KEPT] =
        (struct pending_store){{span->address, 0, (uint32_t)span->size, 1, record.place}, record};
}

static bool draft_unfinished(struct checker *checker, const struct place *place,
                             const struct stored_rows *rows, const struct span *span)
{
    if (!draft(checker, FINDING_STORE_IN_FLIGHT, place,
               "global address 0x%" PRIx64 " is %s before the TMA store that writes it has finished",
               MAX(span->address, rows->start), place == checker->op->place ? "read" : "published"))
        return false;
    note(checker, rows->place, "the store is here");
    help(
        checker,
        "first wait for it with cp.async.bulk.wait_group; with .read, that waits only until its source is free");
    return true;
}

static bool is_among_stores(const struct checker *checker, struct span span)
{
    return span.address < checker->stored.end && span.address + span.size > checker->stored.start;
}

static void check_read(struct checker *checker, uint32_t lanes, const struct span *span)
{
    if (is_among_stores(checker, *span)) {
        struct viewer viewer = order_viewer(checker->self->order, lanes);
        for (const struct pending_store *store = checker->stores;
             store < checker->stores + MIN(checker->store_count, (uint64_t)STORES_KEPT); store++)
            if (overlaps(&store->rows, span) &&
                !knows(checker, &viewer, &store->record, CHANNEL_BULK_WRITTEN) &&
                draft_unfinished(checker, checker->op->place, &store->rows, span))
                publish(checker);
    }
    VEC_FOR_EACH (early, &checker->heard_of) {
        if (overlaps(&early->rows, span) && draft_unfinished(checker, early->place, &early->rows, span)) {
            note(checker, early->place, "block (%u,%u,%u) sets the flag here", early->block.x, early->block.y,
                 early->block.z);
            note(checker, checker->op->place, "another block, which has read the flag, reads the data here");
            publish(checker);
        }
    }
}

void global_touch_plain_box(struct checker *checker, const struct plain_box *box)
{
    if (!is_among_stores(checker, plain_box_span(box)) && !checker->heard_of.count)
        return;
    for (uint32_t row = 0; row < box->rows; row++) {
        const struct span span = plain_row_span(box, row);
        check_read(checker, checker->op->lanes, &span);
    }
}

/* Forgets the entries for these rows that a flag no longer stands for: all, or those of one flag. */
static void retract(struct publications *publications, const struct stored_rows *rows, bool all,
                    uint64_t flag)
{
    size_t kept = 0;
    VEC_FOR_EACH (entry, &publications->list)
        if (entry->rows.start != rows->start || (!all && entry->flag != flag))
            publications->list.items[kept++] = *entry;
    publications->list.count = kept;
}

static void set_flag(struct checker *checker, uint32_t lanes, uint64_t flag)
{
    struct viewer viewer = order_viewer(checker->self->order, lanes);
    struct publications *publications = checker->publications;
    for (const struct pending_store *store = checker->stores;
         store < checker->stores + MIN(checker->store_count, (uint64_t)STORES_KEPT); store++) {
        bool is_finished = knows(checker, &viewer, &store->record, CHANNEL_BULK_WRITTEN);
        retract(publications, &store->rows, is_finished, flag);
        if (!is_finished && knows(checker, &viewer, &store->record, CHANNEL_ISSUED) &&
            publications->list.count < MOST_PUBLICATIONS)
            have_memory(checker, VEC_PUSH(&publications->list,
                                          (struct publication){store->rows, flag, checker->op->place,
                                                               own_cta(checker)->id}));
    }
}

static void read_flag(struct checker *checker, uint64_t flag)
{
    size_t kept = 0;
    VEC_FOR_EACH (entry, &checker->heard_of)
        if (entry->flag != flag)
            checker->heard_of.items[kept++] = *entry;
    checker->heard_of.count = kept;
    VEC_FOR_EACH (entry, &checker->publications->list)
        if (entry->flag == flag && memcmp(&entry->block, &own_cta(checker)->id, sizeof entry->block) != 0)
            have_memory(checker, VEC_PUSH(&checker->heard_of, *entry));
}

void global_touch(struct checker *checker, uint32_t lanes, const struct span *span)
{
    const struct op *op = checker->op;
    bool reads = span->access != ACCESS_WRITE, writes = span->access != ACCESS_READ;
    if (writes && (op->kind == OP_TENSOR_STORE || op->kind == OP_BULK_COPY)) {
        note_stored_row(checker, span);
        return;
    }
    if (writes)
        maps_written(checker, lanes, span);
    if (op->kind == OP_ATOMIC || ((op->kind == OP_LOAD || op->kind == OP_STORE) && op->order != ORDER_WEAK)) {
        sync_flags(checker, flag_bit(span->address), reads, writes);
        if (reads)
            read_flag(checker, span->address);
        if (writes)
            set_flag(checker, lanes, span->address);
    }
    if (span->access == ACCESS_READ)
        check_read(checker, lanes, span);
}
