/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The opencv profile's extrema. A warp goes down a strip, with four pixels to a lane, and queues
 * those that no neighbour in the searched layers beats. Only those are compared with the first
 * layer. Extrema come in clusters, so they are listed, and a second kernel shares them out evenly
 * for refinement. */
#include "cuda/sift/opencv-refine.cuh"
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
#define REFINING_BLOCKS_PER_MULTIPROCESSOR 10
/* The later octaves are refined beside the first one's search, and leave it room. */
#define REFINING_BLOCKS_BESIDE 3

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

/* Whether @site is inside, and not beaten by its own pixel in the lowest difference. That rules out
 * most of the first layer's, at a twelfth of the reads. Without branches, so that reads overlap. */
static __device__ __forceinline__ bool
is_worth_checking (const GcvSiftOctave &octave, GcvSiftSite site)
{
  const GcvSiftPlane &base = octave.base;
  const gfloat *at =
      &base.data[min (site.y, base.height - 1) * base.stride + min (site.x, base.width - 1)];
  const gfloat rival = at[octave.layer_step] - at[0];
  const gfloat own = at[2 * octave.layer_step] - at[octave.layer_step];

  return gcv_sift_is_inside (&base, site.x, site.y) &
      ((site.layer > 1) | (own > 0 ? own >= rival : own <= rival));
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

static __host__ __device__ gint
count_sites (const GcvSiftOctave &octave)
{
  return LAYERS * octave.base.width * octave.base.height;
}

/* An octave's part of the search's extrema. */
struct List
{
  guint32 *numbers;
  gint *count;
  gint capacity;

  __device__ List (const GcvSiftSearch &search, const GcvSiftOctave &octave, gint index)
      : numbers (&search.extrema[octave.first_site / GCV_SIFT_SITES_PER_EXTREMUM]),
        count (&search.counters->extrema[index]),
        capacity (count_sites (octave) / GCV_SIFT_SITES_PER_EXTREMUM)
  {
  }

  __device__ void add (guint32 number) const
  {
    if (const gint slot = atomicAdd (count, 1); slot < capacity)
      numbers[slot] = number;
  }
};

static __device__ __forceinline__ bool
beats_stored_layers (const GcvSiftOctave &octave, GcvSiftSite site, gfloat least)
{
  GcvSiftCube cube;

  gcv_sift_read_cube (&octave, &site, &cube);
  return fabsf (cube.at[1][1][1]) > least && gcv_sift_is_extremum (GCV_SIFT_PROFILE_OPENCV, &cube);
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
        [&] (gint i) { return is_worth_checking (octave, queue.site (i, index, left, top)); });

    for (gint i = threadIdx.x; i < count; i += GCV_WARP) {
      const GcvSiftSite site = queue.site (i, index, left, top);

      if (beats_stored_layers (octave, site, least))
        List (search, octave, index).add (gcv_sift_number_site (&octave, &site));
    }
    __syncwarp ();
    top += searched;
  }
}

/* If the list was too short, as for a fine grid of lines, this looks at every site again. */
static __global__ void
__launch_bounds__ (WARPS *GCV_WARP, REFINING_BLOCKS_PER_MULTIPROCESSOR)
    refine (const __grid_constant__ GcvSiftPyramid pyramid,
        const __grid_constant__ GcvSiftSearch search, gint index, gfloat least)
{
  __shared__ GcvSiftBetween between[WARPS];
  const GcvSiftOctave &octave = pyramid.octaves[index];
  const List list (search, octave, index);
  const bool listed = *list.count <= list.capacity;
  const gint count = listed ? *list.count : count_sites (octave);
  const gint warps = gridDim.x * WARPS, share = min (gcv_div_up (count, warps), GCV_WARP);

  for (gint first = (blockIdx.x * WARPS + threadIdx.y) * share; first < count;
       first += warps * share) {
    const gint own = min (first + (gint) threadIdx.x, count - 1);
    const gint place = listed ? list.numbers[own] - octave.first_site : own;
    const gint row = place / octave.base.width;
    const GcvSiftSite site = { index, 1 + row / octave.base.height, place % octave.base.width,
      row % octave.base.height };
    const bool active = (gint) threadIdx.x < min (share, count - first) &&
        (listed ||
            (gcv_sift_is_inside (&octave.base, site.x, site.y) &&
                beats_stored_layers (octave, site, least)));

    gcv_sift_refine (pyramid, search, between[threadIdx.y], site, active);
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
  const gint refining_blocks = MIN (
      gcv_div_up (count_sites (work->pyramid.octaves[octave]), GCV_SIFT_SITES_PER_EXTREMUM * WARPS),
      gcv_resident_blocks (
          work->stream, octave == 0 ? REFINING_BLOCKS_PER_MULTIPROCESSOR : REFINING_BLOCKS_BESIDE));
  const gfloat least = gcv_sift_least_difference (&work->search.params);

  gcv_launch (work->stream, detect, dim3 (blocks_across, gcv_div_up (height, rows)),
      dim3 (GCV_WARP, WARPS), 0, work->pyramid, work->search, octave, rows, least);
  gcv_launch (work->stream, refine, refining_blocks, dim3 (GCV_WARP, WARPS), 0, work->pyramid,
      work->search, octave, least);
}
