/* Which TMA copies are legal. Anything but TCEMU_OK comes with a finding. */
#pragma once

#include "machine/units.h"

/* The map, and the operation's coordinates and reduction with it. */
tcemu_status tma_check_box(struct warp *warp, const struct op *op, const struct tensor_map *map);

/* Where a load's mbarrier is. */
tcemu_status tma_check_signal(struct warp *warp, const struct op *op);
