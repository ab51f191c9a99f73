/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/superpixel/memory.h"

#include "cuda/superpixel/adjacency.h"

#define STRIDE_ALIGNMENT 16
#define ACCUMULATOR_ALIGNMENT 256

static void
set_sizes (GcvSpWork *work, gint width, gint height, gint capacity)
{
  work->width = width;
  work->height = height;
  work->stride = gcv_div_up (width, STRIDE_ALIGNMENT) * STRIDE_ALIGNMENT;
  work->tile_columns = gcv_div_up (width, GCV_SP_TILE);
  work->tile_rows = gcv_div_up (height, GCV_SP_TILE);
  work->capacity = capacity;
  work->edge_mask = (1u << g_bit_storage ((gulong) 4 * capacity)) - 1;
}

static void
take_planes (GcvSpMemory *self, GcvBackend backend)
{
  GcvSpWork *work = &self->work;
  const gint pixels = work->stride * work->height, tiles = work->tile_columns * work->tile_rows;

  work->colours = gcv_arena_array (self->arena, guint32, pixels);
  work->labels = gcv_arena_array (self->arena, gint, pixels);
  work->claims = gcv_arena_array (self->scratch, guint32, pixels);
  work->parents = gcv_arena_array (self->scratch, guint32, pixels);
  if (backend == GCV_BACKEND_CUDA)
    work->tiles = gcv_arena_array (self->scratch, GcvSpTileRuns, tiles);
}

const gfloat *
gcv_sp_upload_linear_light (GcvArena *arena)
{
  gfloat linear_light[256];

  for (gint level = 0; level < 256; level++)
    linear_light[level] = (gfloat) gcv_srgb_decode (level / 255.0);
  return gcv_arena_upload (arena, linear_light, sizeof linear_light);
}

static void
take_tables (GcvSpMemory *self)
{
  GcvSpWork *work = &self->work;

  work->linear_light = gcv_sp_upload_linear_light (self->arena);
  work->state = gcv_arena_array (self->arena, GcvSpState, 1);
  work->report = gcv_arena_pinned (self->arena, GcvSpReport, 1);
  work->edges = gcv_arena_array (self->arena, GcvSpEdge, gcv_sp_max_edges (work->capacity));
  work->models = gcv_arena_array (self->arena, GcvSpModel, work->capacity);
  work->wholes = gcv_arena_array (self->arena, GcvSpPart, work->capacity);
  work->lattices = gcv_arena_array (self->arena, GcvSpLattice, work->capacity);
  work->splits = gcv_arena_array (self->arena, GcvSpSplit, work->capacity);
  work->assignments = gcv_arena_array (self->arena, GcvSpAssignment, work->capacity);
  work->past = gcv_arena_array (self->arena, GcvSpHistory, work->capacity);
  work->present = gcv_arena_array (self->arena, GcvSpHistory, work->capacity);
  work->split_keys = gcv_arena_array (self->arena, guint32, work->capacity);
  work->edge_starts = gcv_arena_array (self->arena, gint, work->capacity);
}

static gpointer
next_accumulator (GcvSpWork *work, gsize item_size, gsize count)
{
  gpointer accumulator = work->accumulators ? work->accumulators + work->accumulator_size : NULL;

  work->accumulator_size += (item_size * count + ACCUMULATOR_ALIGNMENT - 1) /
      ACCUMULATOR_ALIGNMENT * ACCUMULATOR_ALIGNMENT;
  return accumulator;
}

/* Without a block yet, this only finds its size. */
static void
lay_out_accumulators (GcvSpWork *work, gint mask_seeds)
{
  const gsize capacity = work->capacity;

  work->accumulator_size = 0;
  work->moments = next_accumulator (work, sizeof (GcvSpMoments), capacity);
  work->rgb_sums = next_accumulator (work, sizeof (gint64), 3 * capacity);
  work->largest = next_accumulator (
      work, sizeof (guint64), 2 * capacity + (mask_seeds ? (gsize) mask_seeds + 1 : capacity));
  work->numbering = next_accumulator (work, sizeof (GcvSpNumbering), 1);
  work->offers = next_accumulator (work, sizeof (guint64), capacity);
  work->edge_set = next_accumulator (work, sizeof (guint64), (gsize) work->edge_mask + 1);
  work->edge_heads = next_accumulator (work, sizeof (gint), capacity);
  work->degrees = next_accumulator (work, sizeof (gint), capacity);
  work->edge_count = next_accumulator (work, sizeof (gint), 1);
}

GcvSpMemory *
gcv_sp_memory_new (
    GcvStream *stream, gint width, gint height, gint capacity, gint mask_seeds, GError **error)
{
  GcvSpMemory *self = g_new0 (GcvSpMemory, 1);

  self->arena = gcv_arena_new (stream);
  self->scratch = gcv_arena_new_shared (stream, "superpixel %dx%d", width, height);
  set_sizes (&self->work, width, height, capacity);
  take_planes (self, gcv_stream_get_backend (stream));
  take_tables (self);
  self->mask_seeds = mask_seeds;
  if (mask_seeds)
    self->work.island_counts = gcv_arena_array (self->arena, gint, height);
  lay_out_accumulators (&self->work, mask_seeds);
  self->work.accumulators = gcv_arena_array (self->arena, guint8, self->work.accumulator_size);
  lay_out_accumulators (&self->work, mask_seeds);

  if (!gcv_arena_check (self->arena, error) || !gcv_arena_check (self->scratch, error))
    g_clear_pointer (&self, gcv_sp_memory_free);
  return self;
}

void
gcv_sp_memory_free (GcvSpMemory *self)
{
  gcv_arena_free (self->scratch);
  gcv_arena_free (self->arena);
  g_free (self);
}
