/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the regions and making them connected: pieces are found in each tile, and then joined. */
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/tiles.cuh"

#define TILE_WARPS (TILE_THREADS / GCV_WARP)
#define CLAIM_WARPS 8
#define CLAIM_ROWS 4

static __global__ void
claim_pixels (GcvSpWork work, gboolean moving)
{
  const gint x = (gint) blockIdx.x * GCV_WARP + lane_index ();
  const gint top = ((gint) blockIdx.y * CLAIM_WARPS + warp_index ()) * CLAIM_ROWS;
  gint labels[CLAIM_ROWS], targets[CLAIM_ROWS];
  guint32 claims[CLAIM_ROWS];

  if (x >= work.width)
    return;
  GCV_UNROLL
  for (gint i = 0; i < CLAIM_ROWS; i++)
    labels[i] = work.labels[gcv_sp_index (&work, x, min (top + i, work.height - 1))];
  GCV_UNROLL
  for (gint i = 0; i < CLAIM_ROWS; i++) {
    const GcvSpShift shift = moving ? work.past[labels[i]].shift : GcvSpShift{ 0, 0 };
    const GcvSpRoute route = work.routes[labels[i]];
    const gint y = top + i;

    targets[i] = y < work.height && gcv_sp_is_inside (&work, x + shift.x, y + shift.y)
        ? gcv_sp_index (&work, x + shift.x, y + shift.y)
        : -1;
    claims[i] = gcv_sp_claim (&route, x, y, work.colours[max (targets[i], 0)]);
  }
  GCV_UNROLL
  for (gint i = 0; i < CLAIM_ROWS; i++) {
    if (targets[i] >= 0)
      atomicMax (&work.claims[targets[i]], claims[i]);
  }
}

void
gcv_sp_claim_cuda (GcvContext *context, const GcvSpWork *work, gboolean moving)
{
  gcv_launch (context, claim_pixels,
      gcv_grid (work->width, work->height, dim3 (GCV_WARP, CLAIM_WARPS * CLAIM_ROWS)),
      CLAIM_WARPS * GCV_WARP, 0, *work, moving);
}

/* A thread for each pixel of a tile's first row and column. */
static __global__ void
join_tiles (GcvSpWork work)
{
  const GcvSpTileRuns &tile = own_tile (work);
  const gboolean on_top = threadIdx.x < TILE;
  const GcvSpPoint at = frame_point (on_top ? threadIdx.x : (threadIdx.x - TILE) * TILE);
  const gint count = tile.piece_count;
  guint32 own = 0, across = 0;

  if (gcv_sp_is_inside (&work, at.x, at.y) && (on_top ? at.y : at.x) > 0) {
    own = gcv_sp_first_in_tile (&work, at.x, at.y);
    across = gcv_sp_first_in_tile (&work, at.x - !on_top, at.y - on_top);
  }

  const gboolean repeats = (lane_index () > 0) & (__shfl_up_sync (GCV_ALL_LANES, own, 1) == own) &
      (__shfl_up_sync (GCV_ALL_LANES, across, 1) == across);
  if (!repeats && work.labels[own] == work.labels[across])
    unite (work.parents, own, across);

  /* From here on, the claim of a root is its area. */
  for (gint i = (gint) threadIdx.x; i < count; i += 2 * TILE)
    work.claims[frame_index (work, tile.pieces[i] % TILE_PIXELS)] = 0;
}

/* A piece's running area ends as its whole area, which no earlier value outranks. */
static __global__ void
weigh_pieces (GcvSpWork work)
{
  const GcvSpTileRuns &tile = own_tile (work);

  for (gint i = (gint) threadIdx.x; i < tile.piece_count; i += 2 * TILE) {
    const guint32 area = tile.pieces[i] / TILE_PIXELS;
    const guint32 first = frame_index (work, tile.pieces[i] % TILE_PIXELS);
    const gint tag = work.labels[first];
    const guint32 root = gcv_sp_find (work.parents, first);

    work.parents[first] = root;
    atomic_max (
        &work.largest[tag], gcv_sp_piece_rank (root, atomicAdd (&work.claims[root], area) + area));
  }
}

static __global__ void
number_regions (GcvSpWork work, GcvSpGround ground)
{
  const gint count = work.state->count;
  const gint kept = place_rows (
      gcv_sp_tag_count (&ground, count),
      [&] (gint tag) { return gcv_sp_is_kept (&work, &ground, count, tag); },
      [&] (gint tag, gboolean is_kept, gint label) {
        if (is_kept && label < ground.max_regions)
          gcv_sp_keep (&work, count, tag, ~(guint32) work.largest[tag], label);
      });

  /* The block that is done last finishes. */
  __syncthreads ();
  if (threadIdx.x > 0)
    return;
  if (kept >= 0)
    work.numbering->kept = kept;
  __threadfence ();
  if (atomicAdd (&work.numbering->blocks_done, 1) == (gint) gridDim.x - 1) {
    __threadfence ();
    gcv_sp_finish_numbering (&work, &ground, work.numbering->kept);
  }
}

static __device__ __forceinline__ void
add_moments (const GcvSpWork &work, const guint (&labels)[LANE_PIXELS],
    const guint32 (&colours)[LANE_PIXELS], gint left, gint top)
{
  sum_by_key<6> (
      labels,
      [&] (gint i, guint *sums) {
        sums[0] += pack_position (i);
        sums[1] += pixel_x (i) * pixel_x (i) | pixel_y (i) * pixel_y (i) << 16;
        sums[2] += pixel_x (i) * pixel_y (i);
        GCV_UNROLL
        for (gint c = 0; c < 3; c++)
          sums[3 + c] += gcv_sp_channel (colours[i], c);
      },
      [&] (guint label, const guint *sums) {
        const PositionSums local = unpack_positions (sums[0]);
        const gint own[GCV_SP_MOMENTS] = { local.area, local.x, local.y, (gint) sums[3],
          (gint) sums[4], (gint) sums[5], (gint) (sums[1] & 0xffff), (gint) sums[2],
          (gint) (sums[1] >> 16) };
        const GcvSpMoments moments = moments_in_frame (own, left, top);

        warp_add_row (work.moments[label].of, moments.of);
      });
}

struct __align__ (16) TileLabels
{
  guint32 stretches[TILE_THREADS];
  guint16 firsts[TILE_PIXELS];
  /* By the first pixels of the pieces. */
  gint labels[TILE_PIXELS + 1];
};

/* The patch starts at pixel @corner of the tile. */
static __device__ __forceinline__ void
label_patch (const GcvSpWork &work, const TileLabels &tile, guint corner)
{
  const gint left = frame_point (corner).x, top = frame_point (corner).y;
  guint32 colours[LANE_PIXELS];
  guint labels[LANE_PIXELS];

  if (!gcv_sp_is_inside (&work, left, top))
    return;
  load_patch (work, work.colours, left, top, colours);
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i += 4) {
    const guint local = corner + pixel_y (i) * TILE + pixel_x (i);
    const guint32 starts = tile.stretches[local / GCV_SP_STRETCH] >> pixel_x (i);
    const gint index = gcv_sp_index (&work, left + pixel_x (i), top + pixel_y (i));
    gint run = gcv_sp_run_at (tile.stretches, local);

    labels[i] = tile.labels[tile.firsts[run]];
    GCV_UNROLL
    for (gint j = 1; j < 4; j++) {
      run += starts >> j & 1;
      labels[i + j] = tile.labels[tile.firsts[run]];
    }
    if (top + pixel_y (i) < work.height) {
      *(uint4 *) (work.labels + index) =
          make_uint4 (labels[i], labels[i + 1], labels[i + 2], labels[i + 3]);
      *(uint4 *) (work.claims + index) = make_uint4 (0, 0, 0, 0);
    }
  }
  add_moments (work, labels, colours, left, top);
}

static __global__ void
__launch_bounds__ (TILE_THREADS, 4) label_pixels (GcvSpWork work)
{
  __shared__ TileLabels tile;
  const GcvSpTileRuns &runs = own_tile (work);
  const gint run_count = runs.run_count, piece_count = runs.piece_count;

  tile.stretches[threadIdx.x] = runs.stretches[threadIdx.x];
  if (threadIdx.x == 0)
    tile.labels[TILE_PIXELS] = GCV_SP_OUTSIDE;
  /* The pieces go to the first warps, while the last copy the runs. */
  for (gint i = (gint) threadIdx.x; i < piece_count; i += TILE_THREADS) {
    const guint first = runs.pieces[i] % TILE_PIXELS;

    tile.labels[first] = gcv_sp_final_label (&work, frame_index (work, first));
  }
  for (gint i = TILE_THREADS - 1 - (gint) threadIdx.x; 8 * i < run_count; i += TILE_THREADS)
    ((uint4 *) tile.firsts)[i] = ((const uint4 *) runs.firsts)[i];
  __syncthreads ();

  for (guint patch = warp_index (); patch < TILE_PIXELS / (PATCH * PATCH); patch += TILE_WARPS)
    label_patch (work, tile, (patch / (TILE / PATCH) * TILE + patch % (TILE / PATCH)) * PATCH);
}

void
gcv_sp_connect_cuda (GcvContext *context, const GcvSpWork *work, const GcvSpGround *ground)
{
  const dim3 tiles (work->tile_columns, work->tile_rows);

  gcv_sp_find_tile_pieces (context, work, ground);
  gcv_launch (context, join_tiles, tiles, 2 * TILE, 0, *work);
  gcv_launch (context, weigh_pieces, tiles, 2 * TILE, 0, *work);
  gcv_launch (
      context, number_regions, table_blocks (2 * work->capacity), TABLE_THREADS, 0, *work, *ground);
  gcv_launch (context, label_pixels, tiles, TILE_THREADS, 0, *work);
}
