/* The catalogues of all architectures as one. */
#include "kernels/common/host.h"

static const struct tck_catalogue *const catalogues[] = {
    &tck_sm90_gemms,
    &tck_sm90_attentions,
#ifdef TCK_SM100
    &tck_sm100_gemms,
    &tck_sm100_attentions,
#endif
};

const struct tck_row *tck_get_row(size_t index)
{
    for (size_t i = 0; i < sizeof catalogues / sizeof catalogues[0]; i++) {
        if (index < catalogues[i]->count)
            return &catalogues[i]->rows[index];
        index -= catalogues[i]->count;
    }
    return NULL;
}
