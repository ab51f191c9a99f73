/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The opencv profile's extrema. A warp goes down a strip, with four pixels to a lane, and queues
 * those that no neighbour in the searched layers beats. Then it refines them, one to a lane. Only
 * that reads the outermost two layers. */
#include "cuda/sift/search.cuh"
#include "cuda/sift/stages.h"

#define LAYERS GCV_SIFT_OPENCV_LAYERS
#define WARPS 2
#define BLOCKS_PER_MULTIPROCESSOR 8
/* The outer lanes only read. */
#define COLUMNS (4 * (GCV_WARP - 2))
/* So many rows are on their way from memory at a time. */
#define ROWS_AHEAD 2
#define MAX_ROWS 64
#define ROW_MARKS (4 * LAYERS)
#define QUEUE_SIZE 1024

/* A lane's pixels of one row, in the layers around the searched differences. */
struct Gaussians
{
  float4 layers[LAYERS + 1];

  __device__ __forceinline__ void load (const GcvSiftOctave &octave, gint x, gint y)
  {
    const gfloat *at = &octave.base.data[min (y, octave.base.height - 1) * octave.base.stride + x];

    GCV_UNROLL
    for (gint i = 0; i <= LAYERS; i++)
      layers[i] = __ldg ((const float4 *) (at += octave.layer_step));
  }
};

/* Their differences, by layer and pixel. */
struct Row
{
  gfloat values[ROW_MARKS];
  /* Over each difference and its neighbours in this row of the searched layers. */
  gfloat highest[ROW_MARKS], lowest[ROW_MARKS];

  template <typename Pick>
  __device__ __forceinline__ void spread (gfloat *to, const gfloat (&sides)[LAYERS][2], Pick pick)
  {
    static_assert (LAYERS == 3, "written out for three");
    gfloat along[LAYERS][4];

    GCV_UNROLL
    for (gint layer = 0; layer < LAYERS; layer++) {
      const gfloat *own = &values[4 * layer];
      const gfloat first = pick (own[0], own[1]), second = pick (own[2], own[3]);

      along[layer][0] = pick (sides[layer][0], first);
      along[layer][1] = pick (first, own[2]);
      along[layer][2] = pick (own[1], second);
      along[layer][3] = pick (second, sides[layer][1]);
    }
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      to[i] = pick (along[0][i], along[1][i]);
      to[4 + i] = pick (to[i], along[2][i]);
      to[8 + i] = pick (along[1][i], along[2][i]);
    }
  }

  __device__ __forceinline__ void init (const Gaussians &gaussians)
  {
    gfloat sides[LAYERS][2];

    GCV_UNROLL
    for (gint layer = 0; layer < LAYERS; layer++) {
      const float4 a = gaussians.layers[layer], b = gaussians.layers[layer + 1];
      const float4 difference = { b.x - a.x, b.y - a.y, b.z - a.z, b.w - a.w };

      memcpy (&values[4 * layer], &difference, sizeof difference);
      sides[layer][0] = __shfl_up_sync (GCV_ALL_LANES, difference.w, 1);
      sides[layer][1] = __shfl_down_sync (GCV_ALL_LANES, difference.x, 1);
    }
    spread (highest, sides, [] (gfloat a, gfloat b) { return fmaxf (a, b); });
    spread (lowest, sides, [] (gfloat a, gfloat b) { return fminf (a, b); });
  }

  /* Negative if @a * @b is plainly over the square of value @i. Multiplying by the value makes one
   * test do for maxima and minima. The square is rounded up, so that a tie is not ruled out. */
  __device__ __forceinline__ guint lead (gint i, gfloat a, gfloat b) const
  {
    return __float_as_uint (fmaf (-a, b, __fmul_ru (values[i], values[i])));
  }

  __device__ __forceinline__ guint lead_over (gint i, const Row &other) const
  {
    return lead (i, values[i], other.highest[i]) | lead (i, values[i], other.lowest[i]);
  }
};

/* The sign bits of @lead (i). */
template <typename Lead>
static __device__ __forceinline__ guint
gather_signs (Lead lead)
{
  guint signs = 0;

  GCV_UNROLL
  for (gint i = ROW_MARKS - 1; i >= 0; i--)
    signs = __funnelshift_l (lead (i), signs, 1);
  return signs;
}

/* A warp's likely extrema: the row, then the lane, then the mark. */
struct Queue
{
  guint16 entries[QUEUE_SIZE];
  gint length;

  __device__ __forceinline__ void add (gint row, guint marks)
  {
    if (!marks)
      return;

    guint16 *entry = &entries[atomicAdd (&length, __popc (marks))];
    for (; marks; marks &= marks - 1)
      *entry++ = (row * GCV_WARP + threadIdx.x) * ROW_MARKS + __ffs (marks) - 1;
  }

  __device__ __forceinline__ GcvSiftSite site (gint index, gint octave, gint left, gint top) const
  {
    const gint mark = entries[index] % ROW_MARKS, place = entries[index] / ROW_MARKS;

    return { octave, 1 + mark / 4, left + place % GCV_WARP * 4 + mark % 4, top + place / GCV_WARP };
  }
};

/* Searches @rows from @top on, or fewer if the queue might not hold more, and returns how many. */
static __device__ __forceinline__ gint
queue_extrema (
    Queue &queue, const GcvSiftOctave &octave, gint left, gint top, gint rows, gfloat least)
{
  const gint x = min (left + 4 * (gint) threadIdx.x, octave.base.stride - 4);
  const guint searched = threadIdx.x > 0 && threadIdx.x < GCV_WARP - 1 ? (1 << ROW_MARKS) - 1 : 0;
  Gaussians ahead[ROWS_AHEAD];
  Row previous = {};
  guint beaten = 0;

  GCV_UNROLL
  for (gint i = 0; i < ROWS_AHEAD; i++)
    ahead[i].load (octave, x, top - 1 + i);

  /* Reading a row settles the one before it. */
  for (gint settled = -2;; settled += ROWS_AHEAD) {
    __syncwarp ();
    if (settled >= rows || queue.length > QUEUE_SIZE - ROWS_AHEAD * LAYERS * COLUMNS)
      return settled;
    __syncwarp ();

    GCV_UNROLL
    for (gint i = 0; i < ROWS_AHEAD; i++) {
      Row row;

      row.init (ahead[i]);
      if (settled + ROWS_AHEAD < rows)
        ahead[i].load (octave, x, top + settled + 1 + i + ROWS_AHEAD);
      beaten |= gather_signs ([&] (gint j) { return previous.lead_over (j, row); });
      queue.add (settled + i, settled >= 0 ? searched & ~beaten : 0);
      beaten = gather_signs ([&] (gint j) {
        return row.lead (j, least, least) | row.lead_over (j, row) | row.lead_over (j, previous);
      });
      previous = row;
    }
  }
}

/* Whether @site is inside, and not beaten by its own pixel in the next layer outwards. That rules
 * out most of the first layer's, at a twelfth of the reads. Without branches, so that reads
 * overlap. */
static __device__ __forceinline__ bool
is_worth_refining (const GcvSiftOctave &octave, GcvSiftSite site)
{
  const GcvSiftPlane &base = octave.base;
  const GcvSiftPlane lowest = gcv_sift_octave_layer (&octave, site.layer == 1 ? 0 : site.layer);
  const gfloat *at =
      &lowest.data[min (site.y, base.height - 1) * base.stride + min (site.x, base.width - 1)];
  const gfloat lower = at[octave.layer_step] - at[0];
  const gfloat upper = at[2 * octave.layer_step] - at[octave.layer_step];
  const gfloat own = site.layer == 1 ? upper : lower, rival = site.layer == 1 ? lower : upper;

  return gcv_sift_is_inside (&base, site.x, site.y) & (own > 0 ? own >= rival : own <= rival);
}

/* Keeps the entries that @keep (index) is true of, and returns how many. */
template <typename Keep>
static __device__ __forceinline__ gint
compact (Queue &queue, Keep keep)
{
  constexpr gint AT_ONCE = 4;
  gint kept = 0;

  for (gint first = threadIdx.x; first - (gint) threadIdx.x < queue.length;
       first += AT_ONCE * GCV_WARP) {
    gint entries[AT_ONCE];

    GCV_UNROLL
    for (gint i = 0; i < AT_ONCE; i++) {
      const gint index = min (first + i * GCV_WARP, queue.length - 1);

      entries[i] = keep (index) && index == first + i * GCV_WARP ? queue.entries[index] : -1;
    }
    __syncwarp ();
    GCV_UNROLL
    for (gint i = 0; i < AT_ONCE; i++) {
      const guint lanes = __ballot_sync (GCV_ALL_LANES, entries[i] >= 0);

      if (entries[i] >= 0)
        queue.entries[kept + __popc (lanes & ((1u << threadIdx.x) - 1))] = entries[i];
      kept += __popc (lanes);
    }
  }
  __syncwarp ();
  return kept;
}

static __global__ void
__launch_bounds__ (WARPS *GCV_WARP, BLOCKS_PER_MULTIPROCESSOR)
    detect (const __grid_constant__ GcvSiftPyramid pyramid,
        const __grid_constant__ GcvSiftSearch search, gint index, gint rows, gfloat least)
{
  __shared__ Queue queues[WARPS];
  Queue &queue = queues[threadIdx.y];
  const GcvSiftOctave &octave = pyramid.octaves[index];
  const gint left = (blockIdx.x * WARPS + threadIdx.y) * COLUMNS;
  gint top = GCV_SIFT_BORDER + blockIdx.y * rows;
  const gint bottom = min (top + rows, octave.base.height - GCV_SIFT_BORDER);

  while (top < bottom && left + 4 < octave.base.width - GCV_SIFT_BORDER) {
    if (threadIdx.x == 0)
      queue.length = 0;

    const gint searched = queue_extrema (queue, octave, left, top, bottom - top, least);
    const gint count = compact (queue,
        [&] (gint i) { return is_worth_refining (octave, queue.site (i, index, left, top)); });

    for (gint i = threadIdx.x; i < count; i += GCV_WARP) {
      const GcvSiftSite site = queue.site (i, index, left, top);
      GcvSiftCandidate candidate;
      GcvSiftCube cube;

      gcv_sift_read_cube (&octave, &site, &cube);
      if (fabsf (cube.at[1][1][1]) > least &&
          gcv_sift_examine (GCV_SIFT_PROFILE_OPENCV, &pyramid, &search, site, &cube, &candidate))
        gcv_sift_add_candidate (search, candidate);
    }
    __syncwarp ();
    top += searched;
  }
}

void
gcv_sift_opencv_detect_cuda (const GcvSiftWork *work, gint octave)
{
  const GcvSiftPlane *base = &work->pyramid.octaves[octave].base;
  const gint blocks_across =
      gcv_div_up (MAX (base->width - 4 - GCV_SIFT_BORDER, 0), WARPS * COLUMNS);
  const gint height = MAX (base->height - 2 * GCV_SIFT_BORDER, 0);
  /* Long strips read the least, if there are enough of them to fill the device. */
  const gint even_share = gcv_div_up (
      height * blocks_across, gcv_resident_blocks (work->stream, BLOCKS_PER_MULTIPROCESSOR));
  const gint rows =
      gcv_clamp (gcv_div_up (even_share, ROWS_AHEAD) * ROWS_AHEAD, ROWS_AHEAD, MAX_ROWS);

  gcv_launch (work->stream, detect, dim3 (blocks_across, gcv_div_up (height, rows)),
      dim3 (GCV_WARP, WARPS), 0, work->pyramid, work->search, octave, rows,
      gcv_sift_least_difference (&work->search.params));
}
