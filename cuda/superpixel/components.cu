/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the regions and making them connected: components are found in each tile, and then joined.
 */
#include "cuda/superpixel/components.cuh"
#include "cuda/superpixel/stages.h"

#include <cuda_pipeline_primitives.h>

#define CLAIM_WARPS 8
#define CLAIM_ROWS 4

template <bool MASKED>
static __global__ void
claim_pixels (GcvSpWork work, gboolean moving)
{
  const gint x = (gint) blockIdx.x * GCV_WARP + lane_index ();
  const gint top = ((gint) blockIdx.y * CLAIM_WARPS + warp_index ()) * CLAIM_ROWS;
  gint labels[CLAIM_ROWS], targets[CLAIM_ROWS];
  guint32 claims[CLAIM_ROWS];

  for (gsize i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
       i < work.accumulator_size / sizeof (uint4); i += gridDim.y * gridDim.x * blockDim.x)
    ((uint4 *) work.accumulators)[i] = make_uint4 (0, 0, 0, 0);
  if (x >= work.width)
    return;
  GCV_UNROLL
  for (gint i = 0; i < CLAIM_ROWS; i++)
    labels[i] = work.labels[gcv_sp_index (&work, x, min (top + i, work.height - 1))];
  GCV_UNROLL
  for (gint i = 0; i < CLAIM_ROWS; i++) {
    const bool excluded = MASKED && labels[i] == GCV_SP_OUTSIDE;
    const gint label = excluded ? 0 : labels[i];
    const GcvSpShift shift = moving ? work.past[label].shift : GcvSpShift{ 0, 0 };
    const GcvSpAssignment assignment = work.assignments[label];
    const gint y = top + i;

    targets[i] = !excluded && y < work.height && gcv_sp_is_inside (&work, x + shift.x, y + shift.y)
        ? gcv_sp_index (&work, x + shift.x, y + shift.y)
        : -1;
    claims[i] = gcv_sp_claim (&assignment, x, y, work.colours[max (targets[i], 0)]);
  }
  GCV_UNROLL
  for (gint i = 0; i < CLAIM_ROWS; i++) {
    if (targets[i] >= 0)
      atomicMax (&work.claims[targets[i]], claims[i]);
  }
}

void
gcv_sp_claim_cuda (GcvStream *stream, const GcvSpWork *work, gboolean moving)
{
  gcv_launch (stream, work->mask.data ? claim_pixels<true> : claim_pixels<false>,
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
  const gint count = tile.component_count;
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
    work.claims[frame_index (work, tile.components[i] % TILE_PIXELS)] = 0;
}

/* A component's running area ends as its whole area, which no earlier value outranks. */
static __global__ void
weigh_components (GcvSpWork work)
{
  const GcvSpTileRuns &tile = own_tile (work);

  for (gint i = (gint) threadIdx.x; i < tile.component_count; i += 2 * TILE) {
    const guint32 area = tile.components[i] / TILE_PIXELS;
    const guint32 first = frame_index (work, tile.components[i] % TILE_PIXELS);
    const gint tag = work.labels[first];
    const guint32 root = gcv_sp_find (work.parents, first);

    work.parents[first] = root;
    atomic_max (&work.largest[tag],
        gcv_sp_component_rank (root, atomicAdd (&work.claims[root], area) + area));
  }
}

static __global__ void
number_regions (GcvSpWork work, GcvSpSeedGrid seeds)
{
  const gint count = work.state->count;
  const gint kept = place_rows (
      gcv_sp_tag_count (&seeds, count),
      [&] (gint tag) { return gcv_sp_is_kept (&work, &seeds, count, tag); },
      [&] (gint tag, gboolean is_kept, gint label) {
        if (is_kept && label < seeds.max_regions)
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
    gcv_sp_finish_numbering (&work, &seeds, work.numbering->kept);
  }
}

/* Two words have room for the sums over a lane's pixels, with positions from its first. The first
 * holds L and a. The second holds b, and from these bits on the rest. */
enum
{
  AREA_BIT = 13,
  X_BIT = 17,
  Y_BIT = 21,
  XX_BIT = 24,
  XY_BIT = 29,
};

static __device__ __forceinline__ uint2
pack_moments (guint32 colour, guint x, guint y)
{
  return make_uint2 (gcv_sp_channel (colour, 0) | gcv_sp_channel (colour, 1) << 16,
      gcv_sp_channel (colour, 2) | 1u << AREA_BIT | x << X_BIT | y << Y_BIT | x * x << XX_BIT |
          x * y << XY_BIT);
}

static __device__ __forceinline__ guint
bits_between (guint word, gint begin, gint end)
{
  return word >> begin & ((1u << (end - begin)) - 1);
}

/* From the lanes' packed sums to the patch's, with positions from its first pixel. */
static __device__ __forceinline__ void
sum_over_patch (uint2 packed, guint (&sums)[GCV_SP_MOMENTS])
{
  const guint left = pixel_x (0), top = pixel_y (0),
              area = bits_between (packed.y, AREA_BIT, X_BIT);
  const guint dx = bits_between (packed.y, X_BIT, Y_BIT),
              dy = bits_between (packed.y, Y_BIT, XX_BIT);
  const guint x = area * left + dx, y = area * top + dy;
  const guint xx = left * (x + dx) + bits_between (packed.y, XX_BIT, XY_BIT),
              yy = top * (y + dy) + dy;
  const guint first = gcv_warp_sum (area + (x << 9) + (y << 20)),
              second = gcv_warp_sum (xx + (yy << 16));

  sums[GCV_SP_AREA] = bits_between (first, 0, 9);
  sums[GCV_SP_X] = bits_between (first, 9, 20);
  sums[GCV_SP_Y] = first >> 20;
  sums[GCV_SP_L] = gcv_warp_sum (packed.x & 0xffff);
  sums[GCV_SP_A] = gcv_warp_sum (packed.x >> 16);
  sums[GCV_SP_B] = gcv_warp_sum (bits_between (packed.y, 0, AREA_BIT));
  sums[GCV_SP_XX] = second & 0xffff;
  sums[GCV_SP_XY] = gcv_warp_sum (left * y + top * dx + (packed.y >> XY_BIT));
  sums[GCV_SP_YY] = second >> 16;
}

/* A lane for each moment. Moved to the frame's origin, it gains multiples of the first three. */
static __device__ __forceinline__ void
add_moments (const GcvSpWork &work, const guint (&labels)[LANE_PIXELS],
    const guint32 (&colours)[LANE_PIXELS], guint left, guint top)
{
  const guint per_area = value_of_lane<GCV_SP_MOMENTS> (
      { 0u, left, top, 0u, 0u, 0u, left * left, left * top, top * top });
  const guint per_x = lane_index () == GCV_SP_XX ? 2 * left : lane_index () == GCV_SP_XY ? top : 0;
  const guint per_y = lane_index () == GCV_SP_YY ? 2 * top : lane_index () == GCV_SP_XY ? left : 0;
  uint2 packed[LANE_PIXELS];

  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++)
    packed[i] = pack_moments (colours[i], i % 4, i / 4);
  sum_by_key (labels, packed, [&] (guint label, uint2 lane_sums) {
    guint sums[GCV_SP_MOMENTS];

    sum_over_patch (lane_sums, sums);

    const guint rest = value_of_lane (sums) + per_x * sums[GCV_SP_X] + per_y * sums[GCV_SP_Y];
    if (lane_index () < GCV_SP_MOMENTS)
      atomic_add (&work.moments[label].of[lane_index ()],
          (gint64) ((guint64) per_area * sums[GCV_SP_AREA] + rest));
  });
}

struct __align__ (16) TileLabels
{
  guint32 segments[TILE_THREADS];
  guint16 firsts[TILE_PIXELS];
  /* Each thread's own. They arrive while the orphans are adopted. */
  uint4 colours[WARP_PATCHES][LANE_PIXELS / 4][TILE_THREADS];
  /* By the first pixels of the components. */
  gint labels[TILE_PIXELS + 1];
};

static __device__ __forceinline__ void
fetch_colours (const GcvSpWork &work, TileLabels &tile)
{
  GCV_UNROLL
  for (gint patch = 0; patch < WARP_PATCHES; patch++) {
    GCV_UNROLL
    for (gint i = 0; i < LANE_PIXELS; i += 4) {
      const GcvSpPoint at = frame_point (patch_corner (patch) + pixel_y (i) * TILE + pixel_x (i));

      if (gcv_sp_is_inside (&work, at.x, at.y))
        __pipeline_memcpy_async (&tile.colours[patch][i / 4][threadIdx.x],
            work.colours + gcv_sp_index (&work, at.x, at.y), sizeof (uint4));
    }
  }
  __pipeline_commit ();
}

static __device__ __forceinline__ void
label_patch (const GcvSpWork &work, const TileLabels &tile, gint patch)
{
  const guint corner = patch_corner (patch);
  const gint left = frame_point (corner).x, top = frame_point (corner).y;
  guint32 colours[LANE_PIXELS];
  guint labels[LANE_PIXELS];

  if (!gcv_sp_is_inside (&work, left, top))
    return;
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i += 4) {
    const guint local = corner + pixel_y (i) * TILE + pixel_x (i);
    const guint32 starts = tile.segments[local / GCV_SP_SEGMENT] >> pixel_x (i);
    const gint index = gcv_sp_index (&work, left + pixel_x (i), top + pixel_y (i));
    gint run = gcv_sp_run_at (tile.segments, local);

    unpack_quad (tile.colours[patch][i / 4][threadIdx.x], colours + i);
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

template <bool MASKED>
static __global__ void
__launch_bounds__ (TILE_THREADS, 4) label_pixels (GcvSpWork work)
{
  __shared__ TileLabels tile;
  const GcvSpTileRuns &runs = own_tile (work);
  const gint run_count = runs.run_count, component_count = runs.component_count;

  fetch_colours (work, tile);
  tile.segments[threadIdx.x] = runs.segments[threadIdx.x];
  if (threadIdx.x == 0)
    tile.labels[TILE_PIXELS] = GCV_SP_OUTSIDE;
  /* The components go to the first warps, while the last copy the runs. */
  for (gint i = (gint) threadIdx.x; i < component_count; i += TILE_THREADS) {
    const guint first = runs.components[i] % TILE_PIXELS;

    tile.labels[first] = gcv_sp_final_label (&work, frame_index (work, first), MASKED);
  }
  for (gint i = TILE_THREADS - 1 - (gint) threadIdx.x; 8 * i < run_count; i += TILE_THREADS)
    ((uint4 *) tile.firsts)[i] = ((const uint4 *) runs.firsts)[i];
  __pipeline_wait_prior (0);
  __syncthreads ();

  for (gint patch = 0; patch < WARP_PATCHES; patch++)
    label_patch (work, tile, patch);
}

void
gcv_sp_connect_cuda (GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds)
{
  const dim3 tiles (work->tile_columns, work->tile_rows);

  gcv_sp_find_tile_components (stream, work, seeds);
  gcv_launch (stream, join_tiles, tiles, 2 * TILE, 0, *work);
  gcv_launch (stream, weigh_components, tiles, 2 * TILE, 0, *work);
  gcv_launch (
      stream, number_regions, table_blocks (2 * work->capacity), TABLE_THREADS, 0, *work, *seeds);
  if (work->mask.data)
    gcv_sp_number_islands_cuda (stream, work);
  gcv_launch (stream, work->mask.data ? label_pixels<true> : label_pixels<false>, tiles,
      TILE_THREADS, 0, *work);
}
