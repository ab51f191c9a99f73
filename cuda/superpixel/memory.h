/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The working memory for one frame size and one number of regions. */
#pragma once

#include "cuda/core/arena.h"
#include "cuda/superpixel/work.h"

typedef struct
{
  GcvArena *arena;
  /* Shared: what finding the components needs. */
  GcvArena *scratch;
  GcvSpWork work;
  /* With a mask, the most cells that a seed grid may have. Otherwise 0, and it is the capacity. */
  gint mask_seeds;
} GcvSpMemory;

GcvSpMemory *gcv_sp_memory_new (
    GcvStream *stream, gint width, gint height, gint capacity, gint mask_seeds, GError **error);
void gcv_sp_memory_free (GcvSpMemory *self);

/* The table that gcv_sp_lab() takes, in @arena. */
const gfloat *gcv_sp_upload_linear_light (GcvArena *arena);

/* Connected regions form a planar graph. */
static inline gint
gcv_sp_max_edges (gint regions)
{
  return 3 * regions;
}
