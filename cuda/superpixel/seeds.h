/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hexagons that regions start from. An @area is in pixels: the frame's, or its mask's. */
#pragma once

#include "cuda/superpixel/work.h"

G_BEGIN_DECLS

/* An area holds at most one superpixel for this many pixels. */
#define GCV_SUPERPIXEL_MIN_AREA 16
/* A still starts with at least this many hexagons to a superpixel, if it has room. */
#define GCV_SP_START_SURPLUS 2.5

gint gcv_sp_max_count (gint area);
/* How many a still starts with, to merge them down to @count. */
gint gcv_sp_start_count (gint count, gint area);
/* With room for the few more that a grid may have, and that newly visible area adds for a frame. */
gint gcv_sp_with_margin (gint count);

/* Over the whole frame, as nearly regular as it allows, with about @count of them in @area. */
GcvSpSeedGrid gcv_sp_seed_grid (const GcvSpWork *work, gint count, gint area);

G_END_DECLS
