/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the components within each tile. After one look at the pixels, all work is on runs. */
#include "cuda/superpixel/components.cuh"

#define ROW_SEGMENTS (TILE / GCV_SP_SEGMENT)
#define NO_TAG ((1u << GCV_SP_TAG_BITS) - 1)
/* In a run's row: it touches more than one run of its tag above. */
#define FORKED 0x80
/* Two walks of this length lead from a tile's last row to its first. */
#define HOPS 8

static_assert (HOPS * HOPS >= TILE, "two walks must reach every root");

struct Forest
{
  guint32 segments[TILE_THREADS];
  /* For each run, its tag times TILE plus its column. One more ends the last. */
  guint32 runs[TILE_PIXELS + 1];
  guint8 rows[TILE_PIXELS];
  union
  {
    /* For each run. In the end a root adds its area times TILE_PIXELS. */
    guint32 parents[TILE_PIXELS];
    /* For the pixels in @gaps. */
    guint32 gap_tags[TILE_PIXELS];
  };
  union
  {
    guint16 ancestors[TILE_PIXELS];
    guint16 gaps[TILE_PIXELS];
  };
  gint gap_count, component_count;

  __device__ guint32 tag_of (gint run) const
  {
    return runs[run] / TILE;
  }

  __device__ guint first_of (gint run) const
  {
    return rows[run] % TILE * TILE + runs[run] % TILE;
  }

  __device__ guint length_of (gint run) const
  {
    return (runs[run + 1] - runs[run] - 1) % TILE + 1;
  }

  /* Calls @visit (other) for the runs of the same tag that @run touches above, from the right. */
  template <typename Visit>
  __device__ void for_runs_above (gint run, Visit visit) const
  {
    if (first_of (run) < TILE)
      return;

    const guint above = first_of (run) - TILE;
    const gint leftmost = gcv_sp_run_at (segments, above);
    for (gint other = gcv_sp_run_at (segments, above + length_of (run) - 1); other >= leftmost;
         other--) {
      if (tag_of (other) == tag_of (run))
        visit (other);
    }
  }
};

/* Returns a bit for each pixel that no region claims. */
static __device__ __forceinline__ guint
load_tags (const GcvSpWork &work, guint32 (&tags)[GCV_SP_SEGMENT])
{
  const GcvSpPoint start = frame_point (threadIdx.x * GCV_SP_SEGMENT);
  const gint inside =
      start.y < work.height ? gcv_clamp (work.width - start.x, 0, GCV_SP_SEGMENT) : 0;
  const uint4 *quads =
      (const uint4 *) (work.claims + (inside ? gcv_sp_index (&work, start.x, start.y) : 0));
  guint gaps = 0;

  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_SEGMENT; i += 4) {
    guint32 claims[4];

    unpack_quad (quads[i / 4], claims);
    GCV_UNROLL
    for (gint j = 0; j < 4; j++) {
      tags[i + j] = i + j < inside ? gcv_sp_claimed_tag (claims[j]) : NO_TAG;
      gaps |= claims[j] ? 0 : 1u << (i + j);
    }
  }
  return gaps & ((1u << inside) - 1);
}

/* Gaps come in lines, so the whole block shares them out. */
static __device__ __forceinline__ void
tag_gaps (const GcvSpWork &work, const GcvSpSeedGrid &seeds, Forest &forest, guint gaps,
    guint32 (&tags)[GCV_SP_SEGMENT])
{
  const guint start = threadIdx.x * GCV_SP_SEGMENT;

  if (!__syncthreads_or ((gint) gaps))
    return;
  append_bits (forest.gaps, &forest.gap_count, gaps, [&] (gint bit) { return start + bit; });
  __syncthreads ();
  for (gint i = (gint) threadIdx.x; i < forest.gap_count; i += TILE_THREADS) {
    const GcvSpPoint gap = frame_point (forest.gaps[i]);

    forest.gap_tags[forest.gaps[i]] =
        gcv_sp_gap_tag (&work, &seeds, work.state->count, gap.x, gap.y);
  }
  __syncthreads ();
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_SEGMENT; i++) {
    if (gaps >> i & 1)
      tags[i] = forest.gap_tags[start + i];
  }
}

/* Returns how many there are. */
static __device__ __forceinline__ gint
list_runs (const GcvSpWork &work, Forest &forest, const guint32 (&tags)[GCV_SP_SEGMENT])
{
  const guint column = threadIdx.x % ROW_SEGMENTS * GCV_SP_SEGMENT;
  const guint32 before = __shfl_up_sync (GCV_ALL_LANES, tags[GCV_SP_SEGMENT - 1], 1);
  guint starts = column == 0 || tags[0] != before;
  gint count = 0;

  GCV_UNROLL
  for (gint i = 1; i < GCV_SP_SEGMENT; i++)
    starts |= tags[i] != tags[i - 1] ? 1u << i : 0;

  gint run = block_place<TILE_THREADS> (__popc (starts), &count);
  own_tile (work).segments[threadIdx.x] = forest.segments[threadIdx.x] =
      (guint32) run << GCV_SP_SEGMENT | starts;
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_SEGMENT; i++) {
    if (starts >> i & 1) {
      forest.runs[run] = tags[i] * TILE + column + i;
      forest.rows[run++] = (guint8) (threadIdx.x / ROW_SEGMENTS);
    }
  }
  if (threadIdx.x == 0)
    forest.runs[count] = 0;
  return count;
}

template <typename Visit>
static __device__ __forceinline__ void
for_runs (gint count, Visit visit)
{
  __syncthreads ();
  for (gint run = (gint) threadIdx.x; run < count; run += TILE_THREADS)
    visit (run);
}

template <typename T>
static __device__ __forceinline__ T
hop (const T *links, guint node)
{
  GCV_UNROLL
  for (gint i = 0; i < HOPS; i++)
    node = links[node];
  return (T) node;
}

/* Leaves each run's root as its ancestor. Only the few forks need atomics. */
static __device__ __forceinline__ void
join_runs (Forest &forest, gint count)
{
  for_runs (count, [&] (gint run) {
    gint parent = run, touched = 0;

    forest.for_runs_above (run, [&] (gint other) {
      parent = other;
      touched++;
    });
    forest.parents[run] = parent;
    if (touched > 1)
      forest.rows[run] |= FORKED;
  });
  for_runs (count, [&] (gint run) { forest.ancestors[run] = (guint16) hop (forest.parents, run); });
  for_runs (count, [&] (gint run) { forest.parents[run] = hop (forest.ancestors, run); });
  for_runs (count, [&] (gint run) {
    if (forest.rows[run] & FORKED) {
      const guint32 root = forest.ancestors[run];

      forest.for_runs_above (
          run, [&] (gint other) { unite (forest.parents, root, forest.ancestors[other]); });
    }
  });
  for_runs (count,
      [&] (gint run) { forest.ancestors[run] = (guint16) gcv_sp_find (forest.parents, run); });
}

/* Leaves each component's tag in the label of its first pixel. */
static __device__ __forceinline__ void
store_components (const GcvSpWork &work, Forest &forest, gint count)
{
  GcvSpTileRuns &tile = own_tile (work);

  for_runs (count, [&] (gint run) {
    const gint root = forest.ancestors[run];

    atomicAdd (&forest.parents[root], forest.length_of (run) * TILE_PIXELS);
    tile.firsts[run] =
        (guint16) (forest.tag_of (run) == NO_TAG ? TILE_PIXELS : forest.first_of (root));
  });
  for_runs (count, [&] (gint run) {
    if (forest.ancestors[run] != run || forest.tag_of (run) == NO_TAG)
      return;

    const guint32 first = frame_index (work, forest.first_of (run));
    tile.components[atomicAdd (&forest.component_count, 1)] =
        forest.parents[run] - run + forest.first_of (run);
    work.labels[first] = (gint) forest.tag_of (run);
    work.parents[first] = first;
  });
  __syncthreads ();
  if (threadIdx.x == 0) {
    tile.run_count = count;
    tile.component_count = forest.component_count;
  }
}

static __global__ void
__launch_bounds__ (TILE_THREADS, 4) find_components (GcvSpWork work, GcvSpSeedGrid seeds)
{
  __shared__ Forest forest;
  guint32 tags[GCV_SP_SEGMENT];

  if (threadIdx.x == 0)
    forest.gap_count = forest.component_count = 0;
  tag_gaps (work, seeds, forest, load_tags (work, tags), tags);

  const gint count = list_runs (work, forest, tags);
  join_runs (forest, count);
  store_components (work, forest, count);
}

void
gcv_sp_find_tile_components (GcvStream *stream, const GcvSpWork *work, const GcvSpSeedGrid *seeds)
{
  gcv_launch (stream, find_components, dim3 (work->tile_columns, work->tile_rows), TILE_THREADS, 0,
      *work, *seeds);
}
