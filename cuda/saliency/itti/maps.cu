/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/saliency/itti/maps.h"
#include "cuda/saliency/itti/ranges.cuh"
#include "cuda/saliency/itti/stages.h"

#define ADD_THREADS 256
/* For the kernels in which one block does a whole map. */
#define MAP_THREADS 1024

/* An iteration's threads work in groups, each on four whole rows. */
#define GROUP_THREADS 128
#define MAX_GROUPS 2
/* Quads of rows that are fetched before the first is used. */
#define QUADS_IN_FLIGHT 6

static __global__ void
add_maps (const GcvMaps maps, const __grid_constant__ GcvGroups groups, const GcvMaps sums,
    gfloat *copies)
{
  const gint at = blockIdx.x * ADD_THREADS + threadIdx.x, group = blockIdx.y;
  GcvRange range[1] = {};

  if (at < sums.height * sums.stride && at % sums.stride < sums.width) {
    const gfloat sum = gcv_group_sum (&maps, &groups, group, at);

    gcv_map_at (&sums, group)[at] = copies[group * sums.map_size + at] = sum;
    gcv_range_include (range, sum);
  }
  gcv_publish_ranges (range, sums.ranges + group);
}

void
gcv_itti_add_cuda (GcvStream *stream, const GcvMaps *maps, const GcvGroups *groups,
    const GcvMaps *sums, gfloat *copies)
{
  gcv_launch (stream, add_maps,
      dim3 (gcv_div_up (sums->height * sums->stride, ADD_THREADS), sums->count), ADD_THREADS, 0,
      *maps, *groups, *sums, copies);
}

/* Adds what four neighbouring inputs give four neighbouring outputs. @taps are the eight around the
 * offset between the two quads, which is that of taps[4]. */
static __device__ __forceinline__ void
accumulate_quad (gfloat (&sums)[4], const gfloat (&inputs)[4], float4 low, float4 high)
{
  const gfloat taps[8] = { low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w };

  GCV_UNROLL
  for (gint in = 0; in < 4; in++) {
    GCV_UNROLL
    for (gint out = 0; out < 4; out++)
      sums[out] = fmaf (taps[4 + in - out], inputs[in], sums[out]);
  }
}

/* One Gaussian's share of a block's shared memory. Lengths are in quads. */
struct Filter
{
  gint reach, row_length;
  float4 *taps;
  /* The group's four rows after the pass down, with @reach quads of zeros on both sides. */
  float4 *rows;

  static __host__ __device__ gint get_size (
      const GcvGaussian *gaussian, const GcvMaps *maps, gint groups)
  {
    return gaussian->reach / 2 + 2 + groups * (maps->stride + 2 * gaussian->reach);
  }

  __device__ __forceinline__ Filter (
      const GcvGaussian *gaussian, const GcvMaps *maps, float4 *memory)
      : reach (gaussian->reach / 4), row_length (maps->stride / 4 + 2 * reach), taps (memory),
        rows (memory + 2 * reach + 2 + threadIdx.y * 4 * row_length)
  {
    float4 *row = rows + threadIdx.x / GCV_WARP * row_length;

    for (gint i = threadIdx.y * GROUP_THREADS + threadIdx.x; i < 2 * reach + 2;
         i += blockDim.y * GROUP_THREADS)
      taps[i] = __ldg ((const float4 *) gaussian->taps + i);
    for (gint i = threadIdx.x % GCV_WARP; i < reach; i += GCV_WARP)
      row[i] = row[row_length - 1 - i] = {};
  }

  __device__ __forceinline__ void store_column (gint x, const gfloat (&sums)[4]) const
  {
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      ((gfloat *) (rows + i * row_length + reach))[x] = sums[i];
  }

  __device__ __forceinline__ void filter_across (gint row, gint quad, gfloat (&sums)[4]) const
  {
    const float4 *inputs = rows + row * row_length + quad;
    float4 low = taps[0];

#pragma unroll 4
    for (gint i = 0; i <= 2 * reach; i++) {
      const float4 input = inputs[i], high = taps[i + 1];

      accumulate_quad (sums, { input.x, input.y, input.z, input.w }, low, high);
      low = high;
    }
  }
};

/* Both filters down column @x, for the quad of rows @own. */
template <bool STRETCH>
static __device__ __forceinline__ void
filter_down (const GcvMaps *maps, const GcvStretch *stretch, const Filter *narrow,
    const Filter *wide, gint x, gint own)
{
  const gint first = max (own - wide->reach, 0);
  const gint last = min (own + wide->reach, (maps->height - 1) / 4);
  const gfloat *column = gcv_map_at (maps, blockIdx.y) + x;
  gfloat narrow_sums[4] = {}, wide_sums[4] = {};

  for (gint batch = first; batch <= last; batch += QUADS_IN_FLIGHT) {
    gfloat inputs[QUADS_IN_FLIGHT][4];

    GCV_UNROLL
    for (gint i = 0; i < 4 * QUADS_IN_FLIGHT; i++)
      inputs[i / 4][i % 4] =
          __ldg (column + (4 * min (batch + i / 4, last) + i % 4) * maps->stride);

    GCV_UNROLL
    for (gint i = 0; i < QUADS_IN_FLIGHT; i++) {
      const gint offset = batch + i - own;

      if (batch + i > last)
        break;
      for (gint j = 0; STRETCH && j < 4; j++)
        inputs[i][j] = gcv_stretch (stretch, inputs[i][j]);
      accumulate_quad (wide_sums, inputs[i], wide->taps[wide->reach + offset],
          wide->taps[wide->reach + offset + 1]);
      if (abs (offset) <= narrow->reach) {
        accumulate_quad (narrow_sums, inputs[i], narrow->taps[narrow->reach + offset],
            narrow->taps[narrow->reach + offset + 1]);
      }
    }
  }
  narrow->store_column (x, narrow_sums);
  wide->store_column (x, wide_sums);
}

static __device__ __forceinline__ void
apply_gains (const GcvGaussian *gaussian, gfloat gain, gint quad, gint y, gfloat (&sums)[4])
{
  const float4 columns = __ldg ((const float4 *) gaussian->column_gains + quad);

  gain *= __ldg (gaussian->row_gains + y);
  sums[0] *= gain * columns.x;
  sums[1] *= gain * columns.y;
  sums[2] *= gain * columns.z;
  sums[3] *= gain * columns.w;
}

/* Whole rows need nothing from other blocks once they are filtered down, so an iteration is one
 * kernel, in which no sum is made twice. */
template <bool STRETCH>
static __global__ void
__launch_bounds__ (GROUP_THREADS *MAX_GROUPS)
    compete_rows (const GcvMapStep step, const GcvCompetition competition)
{
  extern __shared__ float4 memory[];
  const GcvMaps *maps = &step.in;
  const GcvStretch stretch = gcv_step_stretch (&step, blockIdx.y);
  const Filter narrow (&competition.excitation, maps, memory);
  const Filter wide (&competition.inhibition, maps,
      memory + Filter::get_size (&competition.excitation, maps, blockDim.y));
  const gint own = blockIdx.x * blockDim.y + threadIdx.y;
  const gint row = threadIdx.x / GCV_WARP, y = 4 * own + row;
  GcvRange range[1] = {};

  __syncthreads ();
  for (gint x = threadIdx.x; x < maps->stride && 4 * own < maps->height; x += GROUP_THREADS)
    filter_down<STRETCH> (maps, &stretch, &narrow, &wide, x, own);
  __syncthreads ();

  for (gint quad = threadIdx.x % GCV_WARP; 4 * quad < maps->stride && y < maps->height;
       quad += GCV_WARP) {
    const gint at = y * maps->stride + 4 * quad;
    const float4 before = __ldg ((const float4 *) (gcv_map_at (maps, blockIdx.y) + at));
    gfloat values[4] = { before.x, before.y, before.z, before.w };
    gfloat excitation[4] = {}, inhibition[4] = {};

    narrow.filter_across (row, quad, excitation);
    wide.filter_across (row, quad, inhibition);
    apply_gains (&competition.excitation, competition.gain, quad, y, excitation);
    apply_gains (&competition.inhibition, competition.gain, quad, y, inhibition);
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      values[i] = gcv_compete (
          gcv_stretch (&stretch, values[i]), excitation[i], inhibition[i], stretch.high);
      if (4 * quad + i < maps->width)
        gcv_range_include (range, values[i]);
    }
    *(float4 *) (gcv_map_at (&step.out, blockIdx.y) + at) =
        make_float4 (values[0], values[1], values[2], values[3]);
  }
  gcv_publish_ranges (range, step.out.ranges + blockIdx.y);
}

void
gcv_itti_compete_cuda (
    GcvStream *stream, const GcvMapStep *step, const GcvCompetition *competition, gfloat *scratch)
{
  const GcvMaps *maps = &step->in;
  const gint quads = gcv_div_up (maps->height, 4);
  /* Groups in one block share their reads, but few maps are quicker spread thinly. */
  const gint groups =
      quads > 1 && quads * maps->count > gcv_resident_blocks (stream, 4) ? MAX_GROUPS : 1;
  const gint shared_quads = Filter::get_size (&competition->excitation, maps, groups) +
      Filter::get_size (&competition->inhibition, maps, groups);

  gcv_launch (stream, step->top > 0 ? compete_rows<true> : compete_rows<false>,
      dim3 (gcv_div_up (quads, groups), maps->count), dim3 (GROUP_THREADS, groups),
      sizeof (float4) * shared_quads, *step, *competition);
}

static __global__ void
__launch_bounds__ (MAP_THREADS)
    excite_map (const GcvMapStep step, const __grid_constant__ GcvLongRange long_range)
{
  const gint index = blockIdx.x;
  const GcvStretch stretch = gcv_step_stretch (&step, index);
  const GcvPlane downscaled = gcv_long_range_plane (&long_range, index, 0);
  const GcvPlane factors = gcv_long_range_plane (&long_range, index, 1);
  GcvRange range[1] = {};

  for (gint i = threadIdx.x; i < downscaled.width * downscaled.height; i += MAP_THREADS) {
    gcv_long_range_downscale (
        &long_range, &stretch, gcv_map_at (&step.in, index), step.in.stride, &downscaled, i);
  }
  __syncthreads ();
  for (gint i = threadIdx.x; i < downscaled.width * downscaled.height; i += MAP_THREADS)
    factors.values[i] = gcv_long_range_spread (&long_range.kernel, &downscaled, i);
  __syncthreads ();
  for (gint i = threadIdx.x; i < step.in.width * step.in.height; i += MAP_THREADS)
    gcv_range_include (range, gcv_long_range_apply (&step, &stretch, &factors, index, i));
  gcv_publish_ranges (range, step.out.ranges + index);
}

void
gcv_itti_excite_cuda (GcvStream *stream, const GcvMapStep *step, const GcvLongRange *long_range)
{
  gcv_launch (stream, excite_map, step->in.count, MAP_THREADS, 0, *step, *long_range);
}

static __device__ __forceinline__ gfloat
find_maxnorm_factor (const GcvMapStep *step, const GcvStretch *stretch, const gfloat *map)
{
  __shared__ unsigned long long peak_sum;
  __shared__ gint peaks;
  const gint width = max (step->in.width - 2, 0), height = max (step->in.height - 2, 0);
  unsigned long long own_sum = 0;
  gint own_peaks = 0;

  if (threadIdx.x == 0)
    peak_sum = peaks = 0;
  __syncthreads ();
  for (gint i = threadIdx.x; i < width * height; i += MAP_THREADS) {
    const guint32 peak =
        gcv_peak_height (step, stretch, map + (1 + i / width) * step->in.stride + 1 + i % width);

    own_sum += peak;
    own_peaks += peak > 0;
  }
  /* Atomics of 64 bits on shared memory are slow loops. */
  own_sum = gcv_warp_sum (own_sum);
  own_peaks = gcv_warp_sum (own_peaks);
  if (threadIdx.x % GCV_WARP == 0 && own_peaks > 0) {
    atomicAdd (&peak_sum, own_sum);
    atomicAdd (&peaks, own_peaks);
  }
  __syncthreads ();
  return gcv_maxnorm_factor (step->top, peak_sum, peaks);
}

static __global__ void
__launch_bounds__ (MAP_THREADS) rescale_map (const GcvMapStep step, gboolean maxnorm)
{
  const GcvStretch stretch = gcv_step_stretch (&step, blockIdx.x);
  const gfloat *in = gcv_map_at (&step.in, blockIdx.x);
  const gfloat factor = maxnorm ? find_maxnorm_factor (&step, &stretch, in) : 1;

  for (gint i = threadIdx.x; i < step.in.map_size; i += MAP_THREADS)
    gcv_map_at (&step.out, blockIdx.x)[i] = gcv_stretch (&stretch, __ldg (in + i)) * factor;
}

void
gcv_itti_rescale_cuda (GcvStream *stream, const GcvMapStep *step, gboolean maxnorm)
{
  gcv_launch (stream, rescale_map, step->in.count, MAP_THREADS, 0, *step, maxnorm);
}

gsize
gcv_itti_get_map_scratch_cuda (
    GcvStream *stream, const GcvMaps *maps, const GcvCompetition *competition)
{
  return 0;
}
