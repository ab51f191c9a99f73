/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the frame and tracking the regions. */
#include "cuda/superpixel/motion.h"

#include "cuda/pixel.h"
#include "cuda/superpixel/stages.h"
#include "cuda/superpixel/sums.cuh"

/* A thread converts a square of pixels, which no coarse pixel is smaller than. */
#define SQUARE 4
#define CONVERT_COLUMNS 32
#define CONVERT_ROWS 8

#define CELL_THREADS 320
#define REGION_WARPS 4
#define REGION_BLOCKS_PER_MULTIPROCESSOR 8
#define LANE_SAMPLES (GCV_SP_SAMPLES / GCV_WARP)

static_assert (CELL_THREADS >= GCV_SP_CELL_SHIFTS, "a thread for each shift");

/* Pixels @x to @x + 3. Returns the sum of the lumas of those in the frame. */
static __device__ __forceinline__ guint
convert_quad (const GcvSpWork &work, const GcvFrame &frame, const gfloat *linear_light,
    guint8 *fine, gint x, gint y)
{
  const gint index = gcv_sp_index (&work, x, y);
  guint colours[4], lumas = 0;
  GcvRgb rgb[4];

  gcv_frame_rgb4 (&frame, x, y, rgb);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    colours[i] = gcv_sp_lab (linear_light, rgb[i].r, rgb[i].g, rgb[i].b);
    lumas |= gcv_sp_luma (colours[i]) << 8 * i;
  }
  *(uint4 *) (work.colours + index) = make_uint4 (colours[0], colours[1], colours[2], colours[3]);
  *(guint *) (fine + index) = lumas;
  return __dp4a (lumas, 0x01010101u >> 8 * max (x + 4 - work.width, 0), 0u);
}

static __global__ void
convert_frame (GcvSpWork work, GcvFrame frame, GcvSpLuma luma)
{
  __shared__ gfloat linear_light[CONVERT_ROWS * CONVERT_COLUMNS];
  __shared__ guint sums[CONVERT_ROWS][CONVERT_COLUMNS];
  const gint column = lane_index (), row = warp_index ();
  const gint x = ((gint) blockIdx.x * CONVERT_COLUMNS + column) * SQUARE;
  const gint y = ((gint) blockIdx.y * CONVERT_ROWS + row) * SQUARE;
  guint sum = 0;

  linear_light[threadIdx.x] = work.linear_light[threadIdx.x];
  __syncthreads ();
  for (gint i = y; x < work.width && i < min (y + SQUARE, work.height); i++)
    sum += convert_quad (work, frame, linear_light, luma.fine, x, i);
  sums[row][column] = sum;
  __syncthreads ();

  const gint side = 1 << work.shrink;
  if ((x | y) & (side - 1) || !gcv_sp_is_inside (&work, x, y))
    return;
  sum = 0;
  for (gint i = 0; i < side / SQUARE; i++) {
    for (gint j = 0; j < side / SQUARE; j++)
      sum += sums[row + i][column + j];
  }
  luma.coarse[(y >> work.shrink) * work.coarse_width + (x >> work.shrink)] =
      (guint8) (sum / (min (side, work.width - x) * min (side, work.height - y)));
}

void
gcv_sp_convert_cuda (
    GcvContext *context, const GcvSpWork *work, const GcvFrame *frame, GcvSpLuma luma)
{
  gcv_launch (context, convert_frame,
      gcv_grid (work->width, work->height, dim3 (CONVERT_COLUMNS * SQUARE, CONVERT_ROWS * SQUARE)),
      CONVERT_COLUMNS * CONVERT_ROWS, 0, *work, *frame, luma);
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

  const guint score = warp_min (gcv_sp_cell_score (
      index, window_difference (window.words, area.words, gcv_sp_cell_shift (index, 0))));
  if (lane_index () == 0)
    atomicMin (&best, score);
  __syncthreads ();

  if (threadIdx.x == 0) {
    work.cell_shifts[blockIdx.x] = gcv_sp_cell_shift ((gint) (best & 0xffff), work.shrink);
    if (blockIdx.x == 0)
      work.state->samples = work.state->misfits = 0;
  }
}

/* Puts the lattice's points that are in @region into @samples, and returns how many there are. */
static __device__ __forceinline__ gint
gather_samples (const GcvSpWork &work, const guint8 *before, const GcvSpSpread &spread, gint region,
    GcvSpSample *samples)
{
  gint count = 0;

  __syncwarp ();
  GCV_UNROLL
  for (gint i = 0; i < LANE_SAMPLES; i++) {
    GcvSpSample sample;
    const gboolean inside =
        gcv_sp_sample (&work, before, &spread, region, i * GCV_WARP + lane_index (), &sample);
    const guint lanes = __ballot_sync (GCV_ALL_LANES, inside);

    if (inside)
      samples[count + __popc (lanes & ((1u << lane_index ()) - 1))] = sample;
    count += __popc (lanes);
  }
  __syncwarp ();
  return count;
}

/* A lane for each trial. */
static __device__ __forceinline__ void
search_region (const GcvSpWork &work, const guint8 *before, const guint8 *now, gint region)
{
  __shared__ GcvSpSample all_samples[REGION_WARPS][GCV_SP_SAMPLES];
  GcvSpSample *samples = all_samples[warp_index ()];
  const GcvSpShift last = work.past[region].shift;
  const GcvSpSpread spread = gcv_sp_spread (&work, region);
  GcvSpShift shift = gcv_sp_first_guess (&work, &spread);
  const gint count = gather_samples (work, before, spread, region, samples);
  const gint index = min (lane_index (), GCV_SP_TRIALS - 1);
  guint best = 0, worst = 0;

  for (gint step = gcv_sp_first_step (&work); step > 0; step /= 2) {
    const GcvSpShift trial = gcv_sp_trial (index, shift, step, last);
    gint difference = 0;

#pragma unroll 8
    for (gint s = 0; s < count; s++)
      difference += gcv_sp_difference (&work, now, samples[s], trial);

    const guint score = gcv_sp_trial_score (index, difference);
    best = warp_min (score);
    worst = max (worst, score);
    shift = gcv_sp_trial ((gint) (best & 0xff), shift, step, last);
  }

  const gint ballot = gcv_sp_ballot (shift, best, ~warp_min (~worst));
  if (lane_index () == 0) {
    work.found_shifts[region] = shift;
    if (ballot >= 0)
      atomic_max (work.top_vote, gcv_sp_vote_rank (ballot, atomicAdd (&work.votes[ballot], 1) + 1));
  }
}

static __global__ void
search_regions (GcvSpWork work, const guint8 *before, const guint8 *now)
{
  const gint count = work.state->count;

  for (gint region = (gint) blockIdx.x * REGION_WARPS + warp_index (); region < count;
       region += (gint) gridDim.x * REGION_WARPS)
    search_region (work, before, now, region);
}

static __device__ __forceinline__ GcvSpShift
shift_of_lane (GcvSpShift shift, gint lane)
{
  return gcv_sp_shift (__shfl_sync (GCV_ALL_LANES, (gint) shift.x, lane),
      __shfl_sync (GCV_ALL_LANES, (gint) shift.y, lane));
}

/* The lanes share the samples out. */
static __device__ __forceinline__ void
settle_region (const GcvSpWork &work, const guint8 *before, const guint8 *now, gint region)
{
  const GcvSpSpread spread = gcv_sp_spread (&work, region);
  const gint tolerance = gcv_sp_tolerance (&work, region);
  const guint32 colour = work.past[region].colour;
  const GcvSpShift choice =
      gcv_sp_choice (&work, &spread, region, min (lane_index (), GCV_SP_CHOICES - 1));
  GcvSpSample samples[LANE_SAMPLES] = {};
  gint inside[LANE_SAMPLES], count = 0;
  guint best = G_MAXUINT, misfits = 0;

  GCV_UNROLL
  for (gint s = 0; s < LANE_SAMPLES; s++) {
    inside[s] =
        gcv_sp_sample (&work, before, &spread, region, s * GCV_WARP + lane_index (), &samples[s]);
    count += __popc (__ballot_sync (GCV_ALL_LANES, inside[s]));
  }
  GCV_UNROLL
  for (gint i = 0; i < GCV_SP_CHOICES; i++) {
    const GcvSpShift shift = shift_of_lane (choice, i);
    gint difference = 0;

    GCV_UNROLL
    for (gint s = 0; s < LANE_SAMPLES; s++)
      difference += inside[s] * gcv_sp_choice_difference (&work, now, samples[s], shift, i);
    best = min (best, gcv_sp_choice_score (i, (gint) warp_sum (difference), count));
  }

  const GcvSpShift shift = shift_of_lane (choice, gcv_sp_chosen_index (best));
  GCV_UNROLL
  for (gint s = 0; s < LANE_SAMPLES; s++)
    misfits += inside[s] & gcv_sp_is_misfit (&work, samples[s], shift, colour, tolerance);
  misfits = warp_sum (misfits);
  if (lane_index () == 0) {
    gcv_sp_settle (&work, &spread, shift, best, count, &work.past[region]);
    atomicAdd (&work.state->samples, count);
    if (misfits)
      atomicAdd (&work.state->misfits, (gint) misfits);
  }
}

static __global__ void
settle_regions (GcvSpWork work, const guint8 *before, const guint8 *now)
{
  const gint count = work.state->count;

  for (gint region = (gint) blockIdx.x * REGION_WARPS + warp_index (); region < count;
       region += (gint) gridDim.x * REGION_WARPS)
    settle_region (work, before, now, region);
}

void
gcv_sp_track_cuda (GcvContext *context, const GcvSpWork *work, GcvSpLuma before, GcvSpLuma now)
{
  const gint blocks = MIN (gcv_div_up (work->capacity, REGION_WARPS),
      gcv_resident_blocks (context, REGION_BLOCKS_PER_MULTIPROCESSOR));

  gcv_launch (context, match_cells, work->cell_columns * work->cell_rows, CELL_THREADS, 0, *work,
      before.coarse, now.coarse);
  gcv_launch (
      context, search_regions, blocks, REGION_WARPS * GCV_WARP, 0, *work, before.fine, now.fine);
  gcv_launch (
      context, settle_regions, blocks, REGION_WARPS * GCV_WARP, 0, *work, before.fine, now.fine);
}
