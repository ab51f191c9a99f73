/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The filter stage in one kernel: colour conversion, both passes of every filter, the error and its
 * pooling.
 *
 * A block goes down a strip, SIDE rows at a step. Threads convert the rows into shared memory, a
 * column each. Each warp then filters SIDE columns of them across, and adds the results to its sums
 * for all the rows whose windows they are in. The oldest of those rows are then complete.
 *
 * It always works on two pictures: a pair, or else two bands of one picture. */
#include "cuda/flip/convolve.cuh"
#include "cuda/flip/pool.cuh"
#include "cuda/flip/read.cuh"

/* Of a strip with its halo. */
#define COLUMNS 128
/* As many as have room for their sums in registers. */
#define WARPS 12
#define THREADS (WARPS * GCV_WARP)
/* Filters of more than NEAR_BLOCKS blocks would need too many sums. They start afresh after this
 * many steps of results. */
#define FAR_STEPS 3

static_assert (STEP == SIDE, "a step is one block of rows");

enum Response
{
  BLURRED_Y,
  BLURRED_CX,
  BLURRED_CZ,
  EDGE_X,
  EDGE_Y,
  POINT_X,
  POINT_Y,
  RESPONSES,
};

typedef Sums Responses[RESPONSES];

/* A step's rows of y, cx and cz of both pictures. A quad is one column. */
typedef Quad Rows[3][2][PARTS][COLUMNS];

struct Shared
{
  BlockTally tally;
  /* The second is there if the layout overlaps. */
  Rows rows[2];
};

struct Layout
{
  gint blocks;
  gint strip_width;
  /* A multiple of SIDE. */
  gint band_height;
  /* Whether the next step's rows are converted while this one's are filtered. */
  gint overlaps;
};

/* One thread's view of its block's work, at one exposure. */
struct Work
{
  const GcvFlipTask &task;
  const Layout &layout;
  const BandMatrices *matrices;
  Shared &shared;
  gint warp;
  gfloat gain;
  bool first_exposure, last_exposure;
  Extremes extremes;
};

static __device__ __forceinline__ gint
band_top (const Work &work, gint picture)
{
  const gint band = work.task.mode == GCV_FLIP_COMPARE_PAIR ? blockIdx.y : 2 * blockIdx.y + picture;

  return band * work.layout.band_height;
}

/* Converts the rows from row @top of the bands. */
template <bool LINEAR>
static __device__ __forceinline__ void
convert_step (const Work &work, gint halo, gint top, Rows &rows)
{
  const GcvFlipTask &task = work.task;
  const gint picture = work.warp / (COLUMNS / GCV_WARP), index = threadIdx.x % COLUMNS;
  const gint x = blockIdx.x * work.layout.strip_width - halo + index;
  const Column column = { task.mode == GCV_FLIP_COMPARE_PAIR ? picture : 0,
    gcv_clamp (x, 0, task.width - 1), work.gain };
  GcvFlipOpponent colours[STEP];
  Quad quads[3][PARTS];

  if (picture >= 2)
    return;

  prefetch_column<LINEAR> (task, column, band_top (work, picture) + top + STEP);
  read_column<LINEAR> (task, column, band_top (work, picture) + top, colours);
  GCV_UNROLL
  for (gint i = 0; i < STEP / 2; i++) {
    const GcvFlipOpponent &upper = colours[2 * i], &lower = colours[2 * i + 1];

    split (upper.y, lower.y, quads[0][HIGH].words[i], quads[0][LOW].words[i]);
    split (upper.cx, lower.cx, quads[1][HIGH].words[i], quads[1][LOW].words[i]);
    split (upper.cz, lower.cz, quads[2][HIGH].words[i], quads[2][LOW].words[i]);
  }
  GCV_UNROLL
  for (gint i = 0; i < 3 * PARTS; i++)
    rows[i / PARTS][picture][i % PARTS][index] = quads[i / PARTS][i % PARTS];
}

/* Filters @rows into the @STEPS sums. They are block @block of the window of the first. */
template <bool FAR, gint STEPS>
static __device__ __forceinline__ void
filter_step (const Work &work, const Rows &rows, gint block, Responses (&sums)[STEPS])
{
  const gint blocks = FAR ? work.layout.blocks : NEAR_BLOCKS;
  const gint lane = threadIdx.x % GCV_WARP;
  Plane planes[2 * FILTER_PAIRS];

  const auto across = [&] (gint filter) {
    const PairTaps<FAR> taps (work.matrices, filter / 2);
    const Quad *first =
        &rows[gcv_flip_filter_channel (filter)][0][lane / 16][work.warp * SIDE + lane % 16];
    const Quad *const columns[2] = { first, first + PARTS * COLUMNS };

    convolve_across (taps, blocks, columns, planes + filter / 2 * 2);
    return taps;
  };
  const auto down = [&] (const PairTaps<FAR> &taps, gint filter, gint plane, Response response) {
    GCV_UNROLL
    for (gint step = 0; step < STEPS; step++) {
      if (step <= block)
        convolve_down (taps, filter, block - step, planes[plane], sums[step][response]);
    }
  };

  const auto cz = across (GCV_FLIP_BLUR_CZ_WIDE);
  down (cz, GCV_FLIP_BLUR_CZ_WIDE, GCV_FLIP_BLUR_CZ_WIDE, BLURRED_CZ);
  down (cz, GCV_FLIP_BLUR_CZ_NARROW, GCV_FLIP_BLUR_CZ_NARROW, BLURRED_CZ);
  down (across (GCV_FLIP_BLUR_CX), GCV_FLIP_BLUR_CX, GCV_FLIP_BLUR_CX, BLURRED_CX);

  const auto smoothing = across (GCV_FLIP_SMOOTH);
  down (smoothing, GCV_FLIP_BLUR_Y, GCV_FLIP_BLUR_Y, BLURRED_Y);
  const auto derivatives = across (GCV_FLIP_SLOPE);
  down (smoothing, GCV_FLIP_SMOOTH, GCV_FLIP_SLOPE, EDGE_X);
  down (smoothing, GCV_FLIP_SMOOTH, GCV_FLIP_CURVATURE, POINT_X);
  down (derivatives, GCV_FLIP_SLOPE, GCV_FLIP_SMOOTH, EDGE_Y);
  down (derivatives, GCV_FLIP_CURVATURE, GCV_FLIP_SMOOTH, POINT_Y);
}

static __device__ __forceinline__ void
describe (const Responses &sums, gint index, gfloat traits[GCV_FLIP_TRAITS])
{
  constexpr gfloat scale = 1 / (TAP_SCALE * TAP_SCALE);

  gcv_flip_describe_colour (scale * sums[BLURRED_Y][index], scale * sums[BLURRED_CX][index],
      scale * sums[BLURRED_CZ][index], traits);
  traits[GCV_FLIP_EDGE] = scale * gcv_flip_length (sums[EDGE_X][index], sums[EDGE_Y][index]);
  traits[GCV_FLIP_POINT] = scale * gcv_flip_length (sums[POINT_X][index], sums[POINT_Y][index]);
}

static __device__ __forceinline__ gfloat
error_between (const gfloat first[GCV_FLIP_TRAITS], const gfloat second[GCV_FLIP_TRAITS])
{
  gfloat change[GCV_FLIP_TRAITS];

  GCV_UNROLL
  for (gint trait = 0; trait < GCV_FLIP_TRAITS; trait++)
    change[trait] = first[trait] - second[trait];
  return gcv_flip_error (change);
}

static __device__ __forceinline__ void
record_error (Work &work, gint x, gint y, gfloat error)
{
  if (x >= work.task.width || y >= work.task.height)
    return;

  gfloat *pixel = work.task.map + (y * work.task.width + x);
  if (!work.first_exposure)
    error = fmaxf (error, *pixel);
  *pixel = error;
  if (work.last_exposure)
    tally_error (work.shared.tally, work.extremes, error);
}

/* Where a thread's four traits of a step are kept: the same place in every frame. */
static __device__ __forceinline__ float4 *
kept_traits (const Work &work, gint top, gint trait)
{
  const gint steps = work.layout.band_height / SIDE;
  const gsize step = (gsize) (blockIdx.y * gridDim.x + blockIdx.x) * steps + top / SIDE;

  return (float4 *) work.task.traits +
      (step * GCV_FLIP_TRAITS + trait) * (work.layout.strip_width * 4) + threadIdx.x;
}

/* Finishes the rows from row @top of the bands. */
template <GcvFlipMode MODE>
static __device__ __forceinline__ void
finish_step (Work &work, gint top, const Responses &sums)
{
  const gint x = blockIdx.x * work.layout.strip_width + threadIdx.x / 4,
             y = top + threadIdx.x % 4 * 2;
  gfloat traits[4][GCV_FLIP_TRAITS], kept[4][GCV_FLIP_TRAITS], errors[4];

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    describe (sums, i, traits[i]);

  GCV_UNROLL
  for (gint trait = 0; trait < GCV_FLIP_TRAITS; trait++) {
    if (MODE == GCV_FLIP_KEEP_TRAITS) {
      *kept_traits (work, top, trait) =
          make_float4 (traits[0][trait], traits[1][trait], traits[2][trait], traits[3][trait]);
    } else if (MODE == GCV_FLIP_COMPARE_WITH_TRAITS) {
      const float4 four = *kept_traits (work, top, trait);

      kept[0][trait] = four.x;
      kept[1][trait] = four.y;
      kept[2][trait] = four.z;
      kept[3][trait] = four.w;
    }
  }

  constexpr gint count = MODE == GCV_FLIP_COMPARE_PAIR ? 2 : MODE == GCV_FLIP_KEEP_TRAITS ? 0 : 4;
  GCV_UNROLL
  for (gint i = 0; i != count; i++)
    errors[i] = error_between (traits[i], MODE == GCV_FLIP_COMPARE_PAIR ? traits[i ^ 2] : kept[i]);
  GCV_UNROLL
  for (gint i = 0; i != count; i++)
    record_error (work, x, band_top (work, i / 2) + y + i % 2, errors[i]);
}

template <bool LINEAR>
static __device__ __forceinline__ void
finish_in_mode (Work &work, gint top, const Responses &sums)
{
  if (LINEAR || work.task.mode == GCV_FLIP_COMPARE_PAIR)
    finish_step<GCV_FLIP_COMPARE_PAIR> (work, top, sums);
  else if (work.task.mode == GCV_FLIP_KEEP_TRAITS)
    finish_step<GCV_FLIP_KEEP_TRAITS> (work, top, sums);
  else
    finish_step<GCV_FLIP_COMPARE_WITH_TRAITS> (work, top, sums);
}

template <gint STEPS>
static __device__ __forceinline__ void
shift_sums (Responses (&sums)[STEPS])
{
  GCV_UNROLL
  for (gint step = 0; step < STEPS; step++) {
    GCV_UNROLL
    for (gint i = 0; i < 4 * RESPONSES; i++)
      sums[step][i / 4][i % 4] = step + 1 < STEPS ? sums[step + 1][i / 4][i % 4] : 0;
  }
}

/* Does @steps steps of results, from row @top of the bands. */
template <bool LINEAR, bool FAR>
static __device__ __forceinline__ void
march (Work &work, gint top, gint steps)
{
  const Layout &layout = work.layout;
  const gint blocks = FAR ? layout.blocks : NEAR_BLOCKS, halo = halo_of (blocks);
  const gint inputs = steps + blocks - 1;
  /* Warps that share a scheduler take turns, so that its tensor core is busy while one converts. */
  const gint converting_turn = layout.overlaps ? work.warp / 4 % 2 : 0;
  const bool filters = work.warp * SIDE < layout.strip_width;
  Responses sums[FAR ? FAR_STEPS : NEAR_BLOCKS] = {};

  for (gint input = -layout.overlaps; input < inputs; input++) {
    const gint next = input + layout.overlaps, complete = input - (blocks - 1);

#pragma unroll 1
    for (gint turn = 0; turn < 2; turn++) {
      if (turn == converting_turn) {
        if (next < inputs)
          convert_step<LINEAR> (
              work, halo, top - halo + next * SIDE, work.shared.rows[next & layout.overlaps]);
      } else if (input >= 0 && filters) {
        filter_step<FAR> (work, work.shared.rows[input & layout.overlaps],
            FAR ? min (input, blocks - 1) : blocks - 1, sums);
        if (complete >= 0)
          finish_in_mode<LINEAR> (work, top + complete * SIDE, sums[0]);
        if (complete >= 0 || !FAR)
          shift_sums (sums);
      }
      if (turn == 1 || !layout.overlaps)
        __syncthreads ();
    }
  }
}

template <bool LINEAR, bool FAR>
static __global__ void
__launch_bounds__ (THREADS, 1) flip_filter (const __grid_constant__ GcvFlipTask task,
    const __grid_constant__ Layout layout, const BandMatrices *matrices)
{
  extern __shared__ uint4 memory[];
  const gint warp = __shfl_sync (GCV_ALL_LANES, threadIdx.x / GCV_WARP, 0);
  Work work = { task, layout, matrices, *(Shared *) memory, warp, 1, true, true, {} };
  const gint exposures = LINEAR ? task.exposures->count : 1;
  const gint steps = gcv_div_up (min (layout.band_height, task.height - band_top (work, 0)), SIDE);

  clear_tally (work.shared.tally);
  for (gint exposure = 0; exposure < exposures; exposure++) {
    if (LINEAR) {
      work.gain = gcv_flip_exposure_gain (task.exposures, exposure);
      work.first_exposure = exposure == 0;
      work.last_exposure = exposure == exposures - 1;
    }
    for (gint step = 0; FAR && step < steps; step += FAR_STEPS)
      march<LINEAR, FAR> (work, step * SIDE, min (FAR_STEPS, steps - step));
    if (!FAR)
      march<LINEAR, FAR> (work, 0, steps);
  }

  if (task.mode != GCV_FLIP_KEEP_TRAITS &&
      hand_in<THREADS> (work.shared.tally, work.extremes, task.pooling.tally))
    sum_up<THREADS> (work.shared.tally, task.pooling);
}

/* A block for each filter and block of taps, with a thread for each lane. */
static __global__ void
flip_build_matrices (const __grid_constant__ GcvFlipTaps taps, BandMatrices *matrices)
{
  const gint filter = blockIdx.x, block = blockIdx.y, lane = threadIdx.x;
  const gint offset = block * SIDE - halo_of (gridDim.y) + lane % 4 * 2 - lane / 4;
  const gfloat *weights = &taps.weights[filter][GCV_FLIP_CENTRE_TAP + offset];
  const gint word = block % 2 * 2 + filter % 2;
  auto &quads = matrices->quads[filter / 2][block / 2];

  split (TAP_SCALE * weights[0], TAP_SCALE * weights[1], quads[HIGH][lane].words[word],
      quads[LOW][lane].words[word]);
}

static gint
count_blocks (const GcvFlipTaps *taps)
{
  gint blocks = NEAR_BLOCKS;

  while (halo_of (blocks) < taps->radius)
    blocks += 2;
  return blocks;
}

/* A band starts with steps that give no results, so the fewest bands that fill the GPU are best. */
static gint
choose_band_steps (gint steps, gint strips, gint blocks, gint multiprocessors)
{
  gint best = steps, least_time = G_MAXINT;

  for (gint bands = 1; bands <= MIN (steps, multiprocessors); bands++) {
    const gint band_steps = gcv_div_up (steps, bands);
    const gint starts = blocks > NEAR_BLOCKS ? gcv_div_up (band_steps, FAR_STEPS) : 1;
    const gint time = gcv_div_up (strips * bands, multiprocessors) * (band_steps + starts * blocks);

    if (time < least_time) {
      least_time = time;
      best = band_steps;
    }
  }
  return best;
}

static Layout
choose_layout (GcvContext *context, const GcvFlipTaps *taps, gint width, gint height,
    GcvFlipMode mode, dim3 *grid)
{
  const gsize shared_limit = gcv_device_get_shared_memory_limit (gcv_context_get_device (context));
  const gint bands_per_block = mode == GCV_FLIP_COMPARE_PAIR ? 1 : 2;
  const gint blocks = count_blocks (taps);
  const gint strip_width = MIN (WARPS * SIDE, COLUMNS - 2 * halo_of (blocks));
  const gint strips = gcv_div_up (width, strip_width);
  const gint steps = gcv_div_up (height, SIDE * bands_per_block);
  const gint band_steps =
      choose_band_steps (steps, strips, blocks, gcv_resident_blocks (context, 1));

  *grid = dim3 (strips, gcv_div_up (steps, band_steps));
  return { blocks, strip_width, SIDE * band_steps, shared_limit > sizeof (Shared) + 1024 };
}

gsize
gcv_flip_cuda_get_scratch_size (const GcvContext *context)
{
  return sizeof (BandMatrices);
}

gsize
gcv_flip_cuda_count_traits (GcvContext *context, const GcvFlipTaps *taps, gint width, gint height)
{
  dim3 grid;
  const Layout layout = choose_layout (context, taps, width, height, GCV_FLIP_KEEP_TRAITS, &grid);

  return (gsize) GCV_FLIP_TRAITS * grid.x * layout.strip_width * grid.y * 2 * layout.band_height;
}

void
gcv_flip_cuda_prepare (GcvContext *context, const GcvFlipFilterState *state)
{
  gcv_launch (context, flip_build_matrices, dim3 (GCV_FLIP_FILTERS, count_blocks (&state->taps)),
      GCV_WARP, 0, state->taps, (BandMatrices *) state->scratch);
}

void
gcv_flip_cuda_filter (GcvContext *context, const GcvFlipFilterState *state, const GcvFlipTask *task)
{
  dim3 grid;
  const Layout layout =
      choose_layout (context, &state->taps, task->width, task->height, task->mode, &grid);
  const gboolean far = layout.blocks > NEAR_BLOCKS;
  const auto for_light = far ? flip_filter<true, true> : flip_filter<true, false>;
  const auto for_frames = far ? flip_filter<false, true> : flip_filter<false, false>;

  gcv_launch (context, task->exposures ? for_light : for_frames, grid, THREADS,
      sizeof (Shared) - (layout.overlaps ? 0 : sizeof (Rows)), *task, layout,
      (const BandMatrices *) state->scratch);
}
