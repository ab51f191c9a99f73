/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame and tracking the regions. */
#include "cuda/superpixel/motion.h"

#include "cuda/image/pixel.h"
#include "cuda/superpixel/items.cuh"
#include "cuda/superpixel/stages.h"

/* A thread converts four pixels of two rows. A block is as high as the largest coarse pixel. */
#define QUAD 4
#define THREAD_ROWS 2
#define CONVERT_COLUMNS 16
#define CONVERT_ROWS 16
#define CONVERT_THREADS (CONVERT_COLUMNS * CONVERT_ROWS)

#define CELL_THREADS 320

static_assert (CELL_THREADS >= GCV_SP_CELL_SHIFTS, "a thread for each shift");

/* Pixels @x to @x + 3. Returns the sum of the lumas of those in the frame. */
static __device__ __forceinline__ guint
convert_quad (const GcvSpWork &work, const GcvFrame &frame, const gfloat *linear_light,
    const gfloat (&samples)[QUAD][3], gint x, gint y)
{
  const gint index = gcv_sp_index (&work, x, y);
  guint colours[QUAD], lumas = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    const GcvRgb rgb =
        gcv_frame_samples_to_rgb (&frame, samples[i][0], samples[i][1], samples[i][2]);

    colours[i] = gcv_sp_lab (linear_light, rgb.r, rgb.g, rgb.b);
    lumas |= gcv_sp_luma (colours[i]) << 8 * i;
  }
  *(uint4 *) (work.colours + index) = make_uint4 (colours[0], colours[1], colours[2], colours[3]);
  *(guint *) (work.lumas + index) = lumas;
  return __dp4a (lumas, 0x01010101u >> 8 * max (x + 4 - work.width, 0), 0u);
}

static __global__ void
__launch_bounds__ (CONVERT_THREADS, 4)
    convert_frame (GcvSpWork work, GcvFrame frame, guint8 *coarse)
{
  __shared__ gfloat linear_light[CONVERT_THREADS];
  __shared__ guint sums[CONVERT_THREADS];
  const gint column = (gint) (threadIdx.x % CONVERT_COLUMNS),
             row = (gint) (threadIdx.x / CONVERT_COLUMNS);
  const gint left = (gint) blockIdx.x * CONVERT_COLUMNS * QUAD,
             top = (gint) blockIdx.y * CONVERT_ROWS * THREAD_ROWS;
  const gfloat level = work.linear_light[threadIdx.x];
  gint x = left + column * QUAD, y = top + row * THREAD_ROWS;
  gfloat samples[THREAD_ROWS][QUAD][3];
  guint sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < THREAD_ROWS; i++)
    gcv_frame_samples4 (&frame, x < work.width ? x : 0, min (y + i, work.height - 1), samples[i]);
  linear_light[threadIdx.x] = level;
  sums[threadIdx.x] = 0;
  __syncthreads ();
  GCV_UNROLL
  for (gint i = 0; i < THREAD_ROWS; i++) {
    if (gcv_sp_is_inside (&work, x, y + i))
      sum += convert_quad (work, frame, linear_light, samples[i], x, y + i);
  }
  atomicAdd (
      &sums[((y - top) >> work.coarse_shift) * CONVERT_COLUMNS + ((x - left) >> work.coarse_shift)],
      sum);
  __syncthreads ();

  const gint side = 1 << work.coarse_shift;
  x = left + column * side;
  y = top + row * side;
  if (x - left >= CONVERT_COLUMNS * QUAD || y - top >= CONVERT_ROWS * THREAD_ROWS ||
      !gcv_sp_is_inside (&work, x, y))
    return;
  sum = sums[threadIdx.x];
  coarse[(y >> work.coarse_shift) * work.coarse_width + (x >> work.coarse_shift)] =
      (guint8) (sum / (min (side, work.width - x) * min (side, work.height - y)));
}

void
gcv_sp_convert_cuda (
    GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, guint8 *coarse)
{
  gcv_launch (stream, convert_frame,
      gcv_grid (
          work->width, work->height, dim3 (CONVERT_COLUMNS * QUAD, CONVERT_ROWS * THREAD_ROWS)),
      CONVERT_THREADS, 0, *work, *frame, coarse);
}

/* Bytes by rows, and a spare word for reading them unaligned. */
template <gint SIDE>
struct Square
{
  guint words[SIDE * SIDE / 4 + 1];

  __device__ void load (const GcvSpWork &work, const guint8 *coarse)
  {
    const GcvSpPoint corner = gcv_sp_cell_corner (&work, (gint) blockIdx.x, SIDE);

    GCV_UNROLL
    for (gint first = 0; first < SIDE * SIDE; first += CELL_THREADS) {
      const gint i = first + (gint) threadIdx.x;

      if (i < SIDE * SIDE) {
        ((guint8 *) words)[i] =
            gcv_sp_coarse_at (&work, coarse, corner.x + i % SIDE, corner.y + i / SIDE);
      }
    }
  }
};

static __device__ __forceinline__ guint
window_difference (const guint *window, const guint *area, GcvSpShift shift)
{
  const gint start = (GCV_SP_RANGE + shift.y) * GCV_SP_SEARCH_AREA + GCV_SP_RANGE + shift.x;
  guint sum = 0;

  area += start / 4;
  GCV_UNROLL
  for (gint y = 0; y < GCV_SP_WINDOW; y++) {
    GCV_UNROLL
    for (gint x = 0; x < GCV_SP_WINDOW / 4; x++) {
      const guint *pair = area + y * GCV_SP_SEARCH_AREA / 4 + x;

      sum += __vsadu4 (
          window[y * GCV_SP_WINDOW / 4 + x], __funnelshift_r (pair[0], pair[1], start % 4 * 8));
    }
  }
  return sum;
}

static __global__ void
match_cells (GcvSpWork work, const guint8 *before, const guint8 *now)
{
  __shared__ __align__ (16) Square<GCV_SP_WINDOW> window;
  __shared__ Square<GCV_SP_SEARCH_AREA> area;
  __shared__ guint best;
  const gint index = min ((gint) threadIdx.x, GCV_SP_CELL_SHIFTS - 1);

  window.load (work, before);
  area.load (work, now);
  if (threadIdx.x == 0)
    best = G_MAXUINT;
  __syncthreads ();

  const guint score = gcv_warp_min (gcv_sp_cell_score (
      index, window_difference (window.words, area.words, gcv_sp_cell_shift (index, 0))));
  if (lane_index () == 0)
    atomicMin (&best, score);
  __syncthreads ();

  if (threadIdx.x == 0)
    work.cell_shifts[blockIdx.x] = gcv_sp_cell_shift ((gint) (best & 0xffff), work.coarse_shift);
}

/* Lists the points of @lattice that are in its region. */
static __device__ __forceinline__ void
gather_samples (
    const GcvSpWork &work, const GcvSpLattice &lattice, gint region, GcvSpSample *samples)
{
  __syncwarp ();
  GCV_UNROLL
  for (gint i = lane_index (), s = 0; s < LANE_SAMPLES; i += GCV_WARP, s++) {
    const GcvSpSample sample = gcv_sp_sample (&work, &lattice.ellipse, region, i);

    if (lattice.inside >> i & 1)
      samples[__popcll (lattice.inside << (63 - i)) - 1] = sample;
  }
  __syncwarp ();
}

/* The sum of gcv_sp_difference() over every second sample before @end. All loads
 * start before any is used. */
static __device__ __forceinline__ guint
try_half (const GcvSpWork &work, const GcvSpSample *samples, gint end, GcvSpShift shift)
{
  const guint both = (guint16) shift.x | (guint) shift.y << 16;
  const guint last = (guint) (work.width - 1) | (guint) (work.height - 1) << 16;
  guint8 found[GCV_SP_SAMPLES / 2];
  guint sum = 0;

  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_SAMPLES / 2; i++) {
    const guint point = __viaddmin_s16x2_relu (*(const guint *) &samples[2 * i], both, last);

    found[i] = 2 * i < end ? work.lumas[point + (point >> 16) * (work.stride - 0x10000)] : 0;
  }
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_SAMPLES / 2; i++) {
    if (2 * i < end)
      sum += min (__usad (samples[2 * i].luma, found[i], 0), GCV_SP_MAX_DIFFERENCE);
  }
  return sum;
}

/* A lane for each candidate. Returns the region's bin. */
static __device__ __forceinline__ gint
search_region (const GcvSpWork &work, gint region)
{
  __shared__ GcvSpSample all_samples[REGION_WARPS][GCV_SP_SAMPLES];
  GcvSpSample *samples = all_samples[warp_index ()];
  const GcvSpShift last = work.past[region].shift;
  const GcvSpLattice lattice = work.lattices[region];
  const gint count = __popcll (lattice.inside), index = min (lane_index (), GCV_SP_CANDIDATES - 1);
  GcvSpShift shift = gcv_sp_first_guess (&work, &lattice.ellipse);
  guint best = 0, worst = 0;

  gather_samples (work, lattice, region, samples);
  for (gint step = gcv_sp_first_step (&work); step > 0; step /= 2) {
    const GcvSpShift candidate = gcv_sp_candidate (index, shift, step, last);
    const gint skip = gcv_sp_sample_skip (step);
    gint difference = 0;

    /* In one pass over the even samples and, at the last step, one over the odd. */
#pragma unroll 1
    for (gint first = 0; first < 2; first += skip)
      difference += skip * (gint) try_half (work, samples + first, count - first, candidate);

    const guint score = gcv_sp_candidate_score (index, difference);
    best = gcv_warp_min (score);
    worst = max (worst, score);
    shift = gcv_sp_candidate ((gint) (best & 0xff), shift, step, last);
  }

  if (lane_index () == 0)
    work.found_shifts[region] = shift;
  return gcv_sp_vote_bin (shift, best, ~gcv_warp_min (~worst));
}

static __global__ void
__launch_bounds__ (REGION_THREADS, 2) search_regions (GcvSpWork work)
{
  gather_regions (
      work, -1, [&] (gint region) { return search_region (work, region); },
      [&] (gint bin) {
        const guint alike = __match_any_sync (GCV_ALL_LANES, bin), votes = __popc (alike);

        if (bin >= 0 && alike >> lane_index () == 1)
          atomic_max (
              work.top_vote, gcv_sp_vote_rank (bin, atomicAdd (&work.votes[bin], votes) + votes));
      });
}

static __device__ __forceinline__ GcvSpShift
shift_of_lane (GcvSpShift shift, gint lane)
{
  return gcv_sp_shift (__shfl_sync (GCV_ALL_LANES, (gint) shift.x, lane),
      __shfl_sync (GCV_ALL_LANES, (gint) shift.y, lane));
}

/* The lanes share the samples out. */
static __device__ __forceinline__ void
choose_shift (const GcvSpWork &work, gint region)
{
  const GcvSpLattice lattice = work.lattices[region];
  const GcvSpEllipse &ellipse = lattice.ellipse;
  const gint count = __popcll (lattice.inside);
  const gint noise_margin = gcv_sp_noise_margin (&work, region, count);
  const GcvSpShift choice =
      gcv_sp_choice (&work, &ellipse, region, min (lane_index (), GCV_SP_CHOICES - 1));
  GcvSpSample samples[LANE_SAMPLES];
  gint inside[LANE_SAMPLES];
  guint best = G_MAXUINT;

  GCV_UNROLL
  for (gint s = 0; s < LANE_SAMPLES; s++) {
    const gint index = s * GCV_WARP + lane_index ();

    inside[s] = (gint) (lattice.inside >> index & 1);
    samples[s] = gcv_sp_sample (&work, &ellipse, region, index);
  }
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_CHOICES; i++) {
    const GcvSpShift shift = shift_of_lane (choice, i);
    gint difference = 0;

    GCV_UNROLL
    for (gint s = 0; s < LANE_SAMPLES; s++)
      difference += inside[s] * gcv_sp_choice_difference (&work, samples[s], shift, i);
    best =
        min (best, gcv_sp_choice_score (i, (gint) gcv_warp_sum (difference), count, noise_margin));
  }

  const GcvSpShift shift = shift_of_lane (choice, gcv_sp_chosen_index (best));
  if (lane_index () == 0)
    gcv_sp_update_history (&work, &ellipse, shift, best, count, &work.past[region]);
}

static __global__ void
choose_shifts (GcvSpWork work)
{
  for_region (work, [&] (gint region) { choose_shift (work, region); });
}

void
gcv_sp_track_cuda (
    GcvStream *stream, const GcvSpWork *work, const guint8 *before, const guint8 *now)
{
  const gint blocks = region_blocks (stream, work);

  gcv_launch (stream, match_cells, work->cell_columns * work->cell_rows, CELL_THREADS, 0, *work,
      before, now);
  gcv_launch (stream, search_regions, blocks, REGION_THREADS, 0, *work);
  gcv_launch (stream, choose_shifts, blocks, REGION_THREADS, 0, *work);
}
