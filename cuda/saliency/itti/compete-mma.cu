/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All iterations of the fancy normalization in one kernel, for maps that one block can hold. That
 * covers frames up to 1080p.
 *
 * Each Gaussian is two products with band matrices. A warp keeps a strip of the map in registers,
 * and filters along it. The filters across the strips then read all of them from shared memory. */
#include "cuda/core/mma.cuh"
#include "cuda/core/reduce.cuh"
#include "cuda/saliency/itti/maps.h"
#include "cuda/saliency/itti/stages.h"

#define SIDE GCV_MMA_SIDE
/* Strips lie side by side along the map's longer axis. */
#define STRIP_WIDTH (2 * SIDE)
#define MAX_STRIPS 8
/* Odd, which spreads the rows of shared memory over its banks. */
#define STRIP_BLOCKS 9
#define STRIP_LENGTH (STRIP_BLOCKS * SIDE)
/* The taps of a smaller map are too large for half floats. */
#define SHORTEST_SIDE 16

/* How many blocks each filter reaches. */
#define EXCITATION_REACH 1
#define INHIBITION_REACH 4

/* Both keep the low halves clear of the subnormal numbers. */
#define TAP_SCALE 256.0f
#define PEAK_EXPONENT 12

/* A map with its longer axis first. */
struct Shape
{
  gint width, length;
  gint across_step, along_step;
  bool upright;
};

/* The strips after one filter along them. */
typedef guint Filtered[GCV_PARTS][STRIP_WIDTH][STRIP_LENGTH / 2];

struct alignas (16) Shared
{
  gfloat along_gains[2][STRIP_LENGTH];
  guint peaks[MAX_STRIPS];
  /* For each strip, of excitation and of inhibition. */
  Filtered strips[MAX_STRIPS][2];
};

typedef GcvMmaSums Strip[STRIP_BLOCKS];

static __device__ __forceinline__ gfloat
get_tap (const GcvGaussian &gaussian, gint offset)
{
  return abs (offset) <= gaussian.reach ? __ldg (&gaussian.taps[gaussian.reach + 4 + offset]) : 0;
}

/* A lane's share of a Gaussian's two band matrices. */
template <gint REACH>
struct Filter
{
  /* By the input's block, counted from @REACH before the output's. */
  guint along[GCV_PARTS][2 * REACH + 1];
  uint2 across[GCV_PARTS][2 * REACH + 2];
  gint index;

  __device__ __forceinline__ Filter (
      const GcvGaussian &gaussian, gint index, gfloat gain, const Shape &shape, Shared &shared)
      : index (index)
  {
    const gfloat *along_gains = shape.upright ? gaussian.column_gains : gaussian.row_gains;
    const gfloat *across_gains = shape.upright ? gaussian.row_gains : gaussian.column_gains;
    const gint output = threadIdx.x / 4, input = threadIdx.x % 4 * 2;
    const gint first = threadIdx.y * STRIP_WIDTH;
    gfloat taps[2 * REACH + 1][2], gains[2];

    for (gint i = threadIdx.y * GCV_WARP + threadIdx.x; i < STRIP_LENGTH;
         i += blockDim.y * GCV_WARP)
      shared.along_gains[index][i] = i < shape.length ? along_gains[i] * (1 / TAP_SCALE) : 0;
    GCV_UNROLL
    for (gint half = 0; half < 2; half++) {
      const gint x = first + half * SIDE + output;

      gains[half] = x < shape.width ? gain * across_gains[x] : 0;
    }
    GCV_UNROLL
    for (gint block = 0; block <= 2 * REACH; block++) {
      GCV_UNROLL
      for (gint i = 0; i < 2; i++)
        taps[block][i] =
            TAP_SCALE * get_tap (gaussian, (block - REACH) * SIDE + input + i - output);
      gcv_mma_split (taps[block][0], taps[block][1], along[GCV_HIGH][block], along[GCV_LOW][block]);
    }
    GCV_UNROLL
    for (gint block = 0; block < 2 * REACH + 2; block++) {
      const gint x = first + (block - REACH) * SIDE;
      const bool inside = (guint) x < (guint) shape.width;
      const gfloat upper = inside && block <= 2 * REACH ? gains[0] : 0;
      const gfloat lower = inside && block > 0 ? gains[1] : 0;
      const gfloat *of_upper = taps[min (block, 2 * REACH)], *of_lower = taps[max (block - 1, 0)];

      gcv_mma_split (upper * of_upper[0], upper * of_upper[1], across[GCV_HIGH][block].x,
          across[GCV_LOW][block].x);
      gcv_mma_split (lower * of_lower[0], lower * of_lower[1], across[GCV_HIGH][block].y,
          across[GCV_LOW][block].y);
    }
  }

  /* Adds what the inputs from block @first, which is even, and the next give block @output. */
  __device__ __forceinline__ void add_along (GcvMmaSums sums, const uint2 (&inputs)[STRIP_BLOCKS],
      GcvPart part, gint first, gint output) const
  {
    const gint band = first - output + REACH;
    const bool has_first = band >= 0 && band <= 2 * REACH;
    const bool has_second = band + 1 >= 0 && band + 1 <= 2 * REACH && first + 1 < STRIP_BLOCKS;

    if (has_first && has_second)
      gcv_mma (sums, inputs[first], along[part][band], inputs[first + 1], along[part][band + 1]);
    else if (has_first)
      gcv_mma (sums, inputs[first], along[part][band]);
    else if (has_second)
      gcv_mma (sums, inputs[first + 1], along[part][band + 1]);
  }

  __device__ __forceinline__ void filter_along (
      const uint2 (&inputs)[GCV_PARTS][STRIP_BLOCKS], Shared &shared) const
  {
    Filtered &filtered = shared.strips[threadIdx.y][index];
    Strip sums = {};

    GCV_UNROLL
    for (gint product = 0; product < 3; product++) {
      GCV_UNROLL
      for (gint first = 0; first < STRIP_BLOCKS; first += 2) {
        GCV_UNROLL
        for (gint block = 0; block < STRIP_BLOCKS; block++)
          add_along (
              sums[block], inputs[product == 0], product == 1 ? GCV_LOW : GCV_HIGH, first, block);
      }
    }
    GCV_UNROLL
    for (gint block = 0; block < STRIP_BLOCKS; block++) {
      const gint pair = block * SIDE / 2 + threadIdx.x % 4;
      const float2 gains = ((const float2 *) shared.along_gains[index])[pair];

      GCV_UNROLL
      for (gint half = 0; half < 2; half++) {
        const gint x = half * SIDE + threadIdx.x / 4;

        gcv_mma_split (gains.x * sums[block][2 * half], gains.y * sums[block][2 * half + 1],
            filtered[GCV_HIGH][x][pair], filtered[GCV_LOW][x][pair]);
      }
    }
  }

  __device__ __forceinline__ void add_across (Strip &strip, const Shared &shared) const
  {
    const gint width = blockDim.y * STRIP_WIDTH;

    GCV_UNROLL
    for (gint band = 0; band < 2 * REACH + 2; band += 2) {
      const gint first = threadIdx.y * STRIP_WIDTH + (band - REACH) * SIDE;
      /* Outside the map the taps are 0, so any line will do. */
      const guint x = gcv_clamp (first + threadIdx.x % STRIP_WIDTH, 0, width - 1);
      const guint *line =
          shared.strips[x / STRIP_WIDTH][index][threadIdx.x / STRIP_WIDTH][x % STRIP_WIDTH];
      const uint2 *high = across[GCV_HIGH] + band, *low = across[GCV_LOW] + band;
      uint4 inputs[STRIP_BLOCKS];

      if (first <= -STRIP_WIDTH || first >= width)
        continue;
      GCV_UNROLL
      for (gint block = 0; block < STRIP_BLOCKS; block++) {
        inputs[block] = gcv_mma_load (line + block * SIDE / 2);
        gcv_mma (strip[block], low[0], inputs[block].x, low[1], inputs[block].y);
      }
      GCV_UNROLL
      for (gint block = 0; block < STRIP_BLOCKS; block++)
        gcv_mma (strip[block], high[0], inputs[block].z, high[1], inputs[block].w);
      GCV_UNROLL
      for (gint block = 0; block < STRIP_BLOCKS; block++)
        gcv_mma (strip[block], high[0], inputs[block].x, high[1], inputs[block].y);
    }
  }
};

/* Calls @visit (value, offset in the map) for the lane's values that are inside the map. */
template <typename Visit>
static __device__ __forceinline__ void
for_cells (Strip &strip, const Shape &shape, Visit visit)
{
  GCV_UNROLL
  for (gint i = 0; i < 4 * STRIP_BLOCKS; i++) {
    const gint x = threadIdx.y * STRIP_WIDTH + i % 4 / 2 * SIDE + threadIdx.x / 4;
    const gint y = i / 4 * SIDE + threadIdx.x % 4 * 2 + i % 2;

    if (x < shape.width && y < shape.length)
      visit (strip[i / 4][i % 4], x * shape.across_step + y * shape.along_step);
  }
}

/* Also a barrier. */
static __device__ __forceinline__ gfloat
find_peak (const Strip &strip, Shared &shared)
{
  gfloat peak = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4 * STRIP_BLOCKS; i++)
    peak = fmaxf (peak, strip[i / 4][i % 4]);

  const guint of_warp = gcv_warp_max (gcv_float_bits (peak));
  if (threadIdx.x == 0)
    shared.peaks[threadIdx.y] = of_warp;
  __syncthreads ();
  return gcv_bits_float (gcv_warp_max (shared.peaks[min (threadIdx.x, blockDim.y - 1)]));
}

/* The power of 2 that takes @peak to PEAK_EXPONENT. */
static __device__ __forceinline__ gfloat
choose_scale (gfloat peak)
{
  const gint exponent = (gint) (gcv_float_bits (fmaxf (peak, 1e-30f)) >> 23) - 127;

  return gcv_bits_float ((127 + PEAK_EXPONENT - exponent) << 23);
}

static __global__ void
__launch_bounds__ (MAX_STRIPS *GCV_WARP, 1) compete_in_block (
    const GcvMapStep step, const GcvCompetition competition, const Shape shape, gint iterations)
{
  extern __shared__ uint4 memory[];
  Shared &shared = *(Shared *) memory;
  const GcvStretch stretch = gcv_step_stretch (&step, blockIdx.x);
  const gfloat *in = gcv_map_at (&step.in, blockIdx.x);
  gfloat *out = gcv_map_at (&step.out, blockIdx.x);
  Strip strip = {};
  /* What a 1 in the strip stands for. */
  gfloat unit = 1;

  for_cells (strip, shape, [&] (gfloat &value, gint at) { value = __ldg (in + at); });

  const Filter<EXCITATION_REACH> excitation (
      competition.excitation, 0, competition.gain, shape, shared);
  const Filter<INHIBITION_REACH> inhibition (
      competition.inhibition, 1, -competition.gain, shape, shared);
  GCV_UNROLL
  for (gint i = 0; i < 4 * STRIP_BLOCKS; i++)
    strip[i / 4][i % 4] = gcv_stretch (&stretch, strip[i / 4][i % 4]);

  for (gint iteration = 0; iteration < iterations; iteration++) {
    const gfloat peak = find_peak (strip, shared), scale = choose_scale (peak);
    const gfloat floor = GCV_GLOBAL_INHIBITION * TAP_SCALE * (scale * peak);
    uint2 inputs[GCV_PARTS][STRIP_BLOCKS];

    if (peak == 0)
      break;
    GCV_UNROLL
    for (gint block = 0; block < STRIP_BLOCKS; block++) {
      gfloat *values = strip[block];

      GCV_UNROLL
      for (gint i = 0; i < 4; i++)
        values[i] *= scale;
      gcv_mma_split (values[0], values[1], inputs[GCV_HIGH][block].x, inputs[GCV_LOW][block].x);
      gcv_mma_split (values[2], values[3], inputs[GCV_HIGH][block].y, inputs[GCV_LOW][block].y);
      GCV_UNROLL
      for (gint i = 0; i < 4; i++)
        values[i] = fmaf (values[i], TAP_SCALE, -floor);
    }
    unit /= scale * TAP_SCALE;

    inhibition.filter_along (inputs, shared);
    excitation.filter_along (inputs, shared);
    __syncthreads ();
    excitation.add_across (strip, shared);
    inhibition.add_across (strip, shared);
    GCV_UNROLL
    for (gint i = 0; i < 4 * STRIP_BLOCKS; i++)
      strip[i / 4][i % 4] = gcv_positive (strip[i / 4][i % 4]);
  }
  for_cells (strip, shape, [&] (gfloat &value, gint at) { out[at] = value * unit; });
}

gboolean
gcv_itti_compete_at_once_cuda (
    GcvStream *stream, const GcvMapStep *step, const GcvCompetition *competition, gint iterations)
{
  const GcvMaps *maps = &step->in;
  const Shape shape = maps->height > maps->width
      ? Shape{ maps->height, maps->width, maps->stride, 1, true }
      : Shape{ maps->width, maps->height, 1, maps->stride, false };
  const gint strips = gcv_div_up (shape.width, STRIP_WIDTH);
  const gsize shared_size = offsetof (Shared, strips) + strips * sizeof Shared::strips[0];

  if (strips > MAX_STRIPS || shape.length > STRIP_LENGTH || shape.length < SHORTEST_SIDE ||
      competition->excitation.reach > EXCITATION_REACH * SIDE ||
      competition->inhibition.reach > INHIBITION_REACH * SIDE ||
      shared_size > gcv_device_get_shared_memory_limit (gcv_stream_get_device (stream)))
    return FALSE;

  gcv_launch (stream, compete_in_block, maps->count, dim3 (GCV_WARP, strips), shared_size, *step,
      *competition, shape, iterations);
  return TRUE;
}
