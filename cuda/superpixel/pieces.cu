/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving the regions and making them connected: pieces are found in each tile, and then joined. */
#include "cuda/superpixel/pieces.h"

#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums.cuh"

#define TILE GCV_SP_TILE
#define TILE_PIXELS (TILE * TILE)
#define TILE_THREADS 256
#define TILE_WARPS (TILE_THREADS / GCV_WARP)
#define WARP_ROWS (TILE / TILE_WARPS)
/* Threads share out a tile's runs by the stretches of a row in which they start. */
#define STRETCH (TILE_PIXELS / TILE_THREADS)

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

/* In a forest that other threads are changing. Parents only ever fall, and the path is halved. */
static __device__ __forceinline__ guint32
find_root (guint32 *parents, guint32 node)
{
  guint32 parent = atomicMin (&parents[node], node);

  while (parent != node) {
    const guint32 grandparent = atomicMin (&parents[parent], parent);

    if (grandparent != parent)
      atomicMin (&parents[node], grandparent);
    node = parent;
    parent = grandparent;
  }
  return node;
}

static __device__ __forceinline__ void
unite (guint32 *parents, guint32 first, guint32 second)
{
  for (;;) {
    first = find_root (parents, first);
    second = find_root (parents, second);

    const guint32 later = max (first, second);
    if (first == second || atomicCAS (&parents[later], later, min (first, second)) == later)
      return;
  }
}

static __device__ __forceinline__ gint
tile_number (void)
{
  return (gint) (blockIdx.y * gridDim.x + blockIdx.x);
}

/* From an index within this block's tile to one within the frame. */
static __device__ __forceinline__ guint32
frame_index (const GcvSpWork &work, guint local)
{
  return (guint32) gcv_sp_index (
      &work, (gint) (blockIdx.x * TILE + local % TILE), (gint) (blockIdx.y * TILE + local / TILE));
}

/* Each is its area times TILE_PIXELS, plus the index of its first pixel within the tile. */
static __device__ __forceinline__ guint32 *
pieces_of_tile (const GcvSpWork &work)
{
  return work.tile_pieces + (gsize) tile_number () * TILE_PIXELS;
}

struct TileForest
{
  /* The tags, and later the areas of the roots. */
  gint values[TILE_PIXELS];
  /* Only for the first pixels of runs. */
  guint32 parents[TILE_PIXELS];
  /* For each row, a bit for each pixel that starts a run, and that has the tag above it. */
  guint64 starts[TILE], continues[TILE];
  gint piece_count;

  __device__ guint32 run_at (gint x, gint y) const
  {
    return y * TILE + x - __clzll ((long long) (starts[y] << (TILE - 1 - x)));
  }
};

static __device__ __forceinline__ void
tag_tile (const GcvSpWork &work, const GcvSpGround &ground, TileForest &forest)
{
  const gint count = work.state->count;
  const gint left = (gint) blockIdx.x * TILE + lane_index ();
  const gint top = (gint) blockIdx.y * TILE + warp_index () * WARP_ROWS;
  gint *tags = forest.values + warp_index () * WARP_ROWS * TILE + lane_index ();
  guint unclaimed = 0;
  guint32 claims[2 * WARP_ROWS];

  GCV_UNROLL
  for (gint i = 0; i < 2 * WARP_ROWS; i++)
    claims[i] = gcv_sp_claim_at (&work, left + i % 2 * GCV_WARP, top + i / 2);
  GCV_UNROLL
  for (gint i = 0; i < 2 * WARP_ROWS; i++) {
    tags[i * GCV_WARP] = claims[i] ? gcv_sp_claimed_tag (claims[i]) : GCV_SP_OUTSIDE;
    unclaimed |= claims[i] ? 0 : 1u << i;
  }
  for (; unclaimed; unclaimed &= unclaimed - 1) {
    const gint i = __ffs ((gint) unclaimed) - 1, x = left + i % 2 * GCV_WARP, y = top + i / 2;

    if (gcv_sp_is_inside (&work, x, y))
      tags[i * GCV_WARP] = gcv_sp_tag (&work, &ground, count, 0, x, y);
  }
}

/* Also leaves the tags in the labels. */
static __device__ __forceinline__ void
find_runs (const GcvSpWork &work, TileForest &forest)
{
  GCV_UNROLL
  for (gint i = 0; i < WARP_ROWS; i++) {
    const gint y = warp_index () * WARP_ROWS + i;
    guint64 starts = 0, continues = 0;

    GCV_UNROLL
    for (gint half = 0; half < TILE; half += GCV_WARP) {
      const gint x = half + lane_index (), local = y * TILE + x, tag = forest.values[local];
      const gboolean inside = tag != GCV_SP_OUTSIDE;

      starts |= (guint64) __ballot_sync (GCV_ALL_LANES, x == 0 || forest.values[local - 1] != tag)
          << half;
      continues |= (guint64) __ballot_sync (
                       GCV_ALL_LANES, y > 0 && inside && forest.values[local - TILE] == tag)
          << half;
      forest.parents[local] = local;
      if (inside)
        work.labels[frame_index (work, local)] = tag;
    }
    if (lane_index () == 0) {
      forest.starts[y] = starts;
      forest.continues[y] = continues;
    }
  }
}

/* Calls @visit (x, y) for the bits of @row_bits (y) in this thread's stretch. */
template <typename RowBits, typename Visit>
static __device__ __forceinline__ void
for_stretch (RowBits row_bits, Visit visit)
{
  const gint y = (gint) threadIdx.x % TILE, left = (gint) threadIdx.x / TILE * STRETCH;

  for (guint bits = (guint) (row_bits (y) >> left) & ((1u << STRETCH) - 1); bits; bits &= bits - 1)
    visit (left + __ffs ((gint) bits) - 1, y);
}

static __device__ __forceinline__ void
join_runs (TileForest &forest)
{
  const auto starts = [&] (gint y) { return forest.starts[y]; };

  for_stretch (starts, [&] (gint x, gint y) { forest.values[y * TILE + x] = 0; });
  for_stretch (
      [&] (gint y) { return forest.continues[y] & (starts (y) | starts (max (y - 1, 0))); },
      [&] (gint x, gint y) {
        unite (forest.parents, forest.run_at (x, y), forest.run_at (x, y - 1));
      });
  __syncthreads ();

  for_stretch (starts, [&] (gint x, gint y) {
    const guint32 root = find_root (forest.parents, y * TILE + x);
    const guint64 later = forest.starts[y] >> x >> 1;

    atomicMin (&forest.parents[y * TILE + x], root);
    atomicAdd (&forest.values[root], later ? __ffsll ((long long) later) : TILE - x);
  });
}

static __device__ __forceinline__ void
store_pieces (const GcvSpWork &work, TileForest &forest)
{
  const gint left = (gint) blockIdx.x * TILE, top = (gint) blockIdx.y * TILE;

  for_stretch ([&] (gint y) { return forest.starts[y]; },
      [&] (gint x, gint y) {
        const guint32 run = y * TILE + x;

        if (forest.parents[run] == run && gcv_sp_is_inside (&work, left + x, top + y))
          pieces_of_tile (work)[atomicAdd (&forest.piece_count, 1)] =
              forest.values[run] * TILE_PIXELS + run;
      });
  GCV_UNROLL
  for (gint i = 0; i < 2 * WARP_ROWS; i++) {
    const gint x = i % 2 * GCV_WARP + lane_index (), y = warp_index () * WARP_ROWS + i / 2;

    if (gcv_sp_is_inside (&work, left + x, top + y)) {
      work.parents[gcv_sp_index (&work, left + x, top + y)] =
          frame_index (work, forest.parents[forest.run_at (x, y)]);
    }
  }
}

static __global__ void
find_pieces (GcvSpWork work, GcvSpGround ground)
{
  __shared__ TileForest forest;

  if (threadIdx.x == 0)
    forest.piece_count = 0;
  tag_tile (work, ground, forest);
  __syncthreads ();
  find_runs (work, forest);
  __syncthreads ();
  join_runs (forest);
  __syncthreads ();
  store_pieces (work, forest);
  __syncthreads ();
  if (threadIdx.x == 0)
    work.tile_piece_counts[tile_number ()] = forest.piece_count;
}

/* A thread for each pixel of a tile's first row and column. It starts from the parents, so that
 * a pixel that is not the first of its piece in the tile goes on pointing at that one. */
static __global__ void
join_tiles (GcvSpWork work)
{
  const gboolean on_top = threadIdx.x < TILE;
  const gint position = (gint) threadIdx.x % TILE;
  const gint x = (gint) blockIdx.x * TILE + (on_top ? position : 0);
  const gint y = (gint) blockIdx.y * TILE + (on_top ? 0 : position);

  /* From here on, the claim of a root is its area. */
  for (gint i = (gint) threadIdx.x; i < work.tile_piece_counts[tile_number ()]; i += 2 * TILE)
    work.claims[frame_index (work, pieces_of_tile (work)[i] % TILE_PIXELS)] = 0;
  if (!gcv_sp_is_inside (&work, x, y) || (on_top ? y : x) == 0)
    return;

  const gint pixel = gcv_sp_index (&work, x, y), across = pixel - (on_top ? work.stride : 1);
  const gint back = position == 0 ? 0 : on_top ? 1 : work.stride;
  const gint tag = work.labels[pixel];
  const gboolean repeats =
      (back != 0) & (work.labels[pixel - back] == tag) & (work.labels[across - back] == tag);
  const guint32 first = work.parents[pixel], second = work.parents[across];

  if (work.labels[across] == tag && !repeats)
    unite (work.parents, first, second);
}

/* A piece's running area ends as its whole area, which no earlier value outranks. */
static __global__ void
weigh_pieces (GcvSpWork work)
{
  for (gint i = (gint) threadIdx.x; i < work.tile_piece_counts[tile_number ()]; i += TILE) {
    const guint32 piece = pieces_of_tile (work)[i], area = piece / TILE_PIXELS;
    const guint32 first = frame_index (work, piece % TILE_PIXELS);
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
        const gint x = local.x + local.area * left, y = local.y + local.area * top;
        const gint64 moments[GCV_SP_MOMENTS] = { local.area, x, y, sums[3], sums[4], sums[5],
          (gint64) left * (x + local.x) + (sums[1] & 0xffff),
          (gint64) left * y + (top * local.x + sums[2]),
          (gint64) top * (y + local.y) + (sums[1] >> 16) };

        warp_add_row (work.moments[label].of, moments);
      });
}

/* @piece_labels is by the first pixels of the tile's pieces. */
static __device__ __forceinline__ void
label_patch (const GcvSpWork &work, const gint *piece_labels, gint left, gint top)
{
  const guint32 origin = frame_index (work, 0);
  const guint columns = min (work.width - (gint) blockIdx.x * TILE, TILE);
  guint32 parents[LANE_PIXELS], colours[LANE_PIXELS];
  guint labels[LANE_PIXELS];

  load_patch (work, work.parents, left, top, parents);
  load_patch (work, work.colours, left, top, colours);
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++) {
    const gint x = left + pixel_x (i), y = top + pixel_y (i);
    const guint offset = parents[i] - origin;
    const guint row = offset / work.stride, column = offset % work.stride;
    /* Only the first pixel of a piece can have a parent that is not in the tile. */
    const guint first =
        row < TILE && column < columns ? row * TILE + column : y % TILE * TILE + x % TILE;

    labels[i] = gcv_sp_is_inside (&work, x, y) ? piece_labels[first] : NO_KEY;
  }
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i += 4) {
    const gint index = gcv_sp_index (&work, left + pixel_x (i), top + pixel_y (i));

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
  __shared__ gint piece_labels[TILE_PIXELS];

  /* Neighbouring pieces go to different warps, as each orphan takes its own path. */
  for (gint i = lane_index () * TILE_WARPS + warp_index ();
       i < work.tile_piece_counts[tile_number ()]; i += TILE_THREADS) {
    const guint first = pieces_of_tile (work)[i] % TILE_PIXELS;

    piece_labels[first] = gcv_sp_final_label (&work, frame_index (work, first));
  }
  __syncthreads ();

  for (gint patch = warp_index (); patch < TILE_PIXELS / (PATCH * PATCH); patch += TILE_WARPS) {
    const gint left = (gint) blockIdx.x * TILE + patch % (TILE / PATCH) * PATCH;
    const gint top = (gint) blockIdx.y * TILE + patch / (TILE / PATCH) * PATCH;

    if (gcv_sp_is_inside (&work, left, top))
      label_patch (work, piece_labels, left, top);
  }
}

void
gcv_sp_connect_cuda (GcvContext *context, const GcvSpWork *work, const GcvSpGround *ground)
{
  const dim3 tiles (work->tile_columns, work->tile_rows);

  gcv_launch (context, find_pieces, tiles, TILE_THREADS, 0, *work, *ground);
  gcv_launch (context, join_tiles, tiles, 2 * TILE, 0, *work);
  gcv_launch (context, weigh_pieces, tiles, TILE, 0, *work);
  gcv_launch (
      context, number_regions, table_blocks (2 * work->capacity), TABLE_THREADS, 0, *work, *ground);
  gcv_launch (context, label_pixels, tiles, TILE_THREADS, 0, *work);
}
