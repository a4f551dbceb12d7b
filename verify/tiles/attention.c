#include "verify/tiles/attention.h"

#include <math.h>

/* The standard deviation of the scaled scores. A few keys then carry most of a row's weight, so that the
 * output depends on which they are. */
static const double score_spread = 2;

/* A query that copies a key gives it a score far above the others, and a query that negates one, far below.
 * Where all data has one sign, the latter has only negative scores, below that of a key of zeros. */
enum aim { AT_LAST_VISIBLE, AT_FIRST_HIDDEN, AT_ANY, AWAY_FROM_ANY, AIMS };

/* Half of the queries keep their values. */
static void aim_query(struct attention *attention, size_t row, struct random *random)
{
    const struct shape shape = attention->shape;
    const size_t visible = shape_visible_keys(shape, row % shape.m);
    const size_t any = random_below(random, (uint32_t)MAX(visible, 1));
    const size_t keys[AIMS] = {[AT_LAST_VISIBLE] = MAX(visible, 1) - 1,
                               [AT_FIRST_HIDDEN] = visible,
                               [AT_ANY] = any,
                               [AWAY_FROM_ANY] = any};
    const uint32_t aim = random_below(random, 2 * AIMS);
    if (aim >= AIMS)
        return;
    /* Past a head's last key comes the next head's first, which a kernel may read by mistake. */
    const size_t key = (attention_first_key(shape, row) + keys[aim]) % attention->k.rows;
    for (size_t column = 0; column < shape.k; column++) {
        float value = (float)matrix_value(&attention->k, key, column);
        matrix_set(&attention->q, row, column, aim == AWAY_FROM_ANY ? -value : value);
    }
}

static double mean_square(const struct matrix *matrix)
{
    double sum = 0;
    for (size_t row = 0; row < matrix->rows; row++) {
        for (size_t column = 0; column < matrix->columns; column++) {
            double value = matrix_value(matrix, row, column);
            sum += value * value;
        }
    }
    return sum / (double)(matrix->rows * matrix->columns);
}

bool attention_create(struct attention *attention, struct shape shape, const struct element_type *type,
                      const struct pattern *pattern, struct random *random)
{
    *attention = (struct attention){.shape = shape};
    const size_t keys = shape.batch * shape.kv_heads * shape.n;
    if (!matrix_create(&attention->q, type, shape_matrices(shape) * shape.m, shape.k, 0) ||
        !matrix_create(&attention->k, type, keys, shape.k, 0) ||
        !matrix_create(&attention->v, type, keys, shape.k, 0))
        return false;
    matrix_fill(&attention->q, pattern, random);
    matrix_fill(&attention->k, pattern, random);
    matrix_fill(&attention->v, pattern, random);
    for (size_t row = 0; row < attention->q.rows; row++)
        aim_query(attention, row, random);

    const double deviation = mean_square(&attention->k) * sqrt((double)shape.k);
    attention->scale = deviation > 0 ? (float)(score_spread / deviation) : 1;
    return true;
}

void attention_free(struct attention *attention)
{
    matrix_free(&attention->q);
    matrix_free(&attention->k);
    matrix_free(&attention->v);
}
