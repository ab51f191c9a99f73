/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The filter stage in one kernel: colour conversion, both passes of every filter, the error and its
 * pooling.
 *
 * A block goes down a strip, SIDE rows at a step. Threads convert the rows into shared memory, a
 * column each. Each warp then filters SIDE columns of them across, and adds the results to its sums
 * for all the rows whose windows they are in. The oldest of those rows are then complete.
 *
 * It always works on two pictures: a pair, or else the two halves of one picture. */
#include "cuda/flip/convolve.cuh"
#include "cuda/flip/pool.cuh"
#include "cuda/flip/read.cuh"
#include "cuda/flip/window.h"

/* Of a strip with its halo. */
#define COLUMNS 128
/* Filters of more than MIDDLE_BLOCKS blocks would need too many sums. They start afresh after this
 * many steps of results. */
#define FAR_STEPS 3
/* One warp of each group is on each of a multiprocessor's four schedulers. */
#define GROUP_WARPS (COLUMNS / GCV_WARP)

static_assert (STEP == SIDE, "a step is one block of rows");
static_assert (GCV_FLIP_FILTER_CELL == SIDE, "a warp finishes a cell at a step");

/* As many as have room for their sums in registers. */
static __host__ __device__ constexpr gint
warps_for (gint blocks)
{
  return blocks == MIDDLE_BLOCKS ? 8 : 12;
}

static __host__ __device__ constexpr gint
threads_for (gint blocks)
{
  return warps_for (blocks) * GCV_WARP;
}

enum Source
{
  TWO_FRAMES,
  ONE_FRAME,
  LIGHT,
  /* A pair of either kind, with alpha or a mask. */
  COMPOSITE,
};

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
typedef Quad Rows[3][2][GCV_PARTS][COLUMNS];

struct Shared
{
  BlockHistogram histogram;
  BandMatrices near_matrices[NEAR_BLOCKS / 2];
  /* The second is there if the layout overlaps. */
  Rows rows[2];
};

/* The strips are laid end to end as a line of slots, one for each step, and the blocks share that
 * line equally. */
struct Layout
{
  gint blocks;
  gint strip_width;
  gint strip_steps;
  /* The slots past a strip's steps stand for the cost of starting on the next. */
  gint strip_slots;
  gint block_slots, all_slots;
  /* Whether the next step's rows are converted while this one's are filtered. */
  gint overlaps;
};

/* One thread's view of its block's work, in one strip and one pass: an exposure and a background.
 */
struct Work
{
  const GcvFlipTask &task;
  const Layout &layout;
  const BandMatrices *matrices;
  Shared &shared;
  gint warp;
  gint strip;
  gfloat gain, background;
  bool first_pass, last_pass;
  Extremes extremes;
};

template <Source SOURCE>
static __device__ __forceinline__ gint
picture_top (const Work &work, gint picture)
{
  return SOURCE == ONE_FRAME ? picture * work.layout.strip_steps * SIDE : 0;
}

/* Converts the rows from row @top. The first two groups have a picture each. A third fetches the
 * rows that they will need next. */
template <Source SOURCE>
static __device__ __forceinline__ void
convert_step (const Work &work, gint halo, gint top, Rows &rows)
{
  const GcvFlipTask &task = work.task;
  const gint picture = work.warp / GROUP_WARPS, index = threadIdx.x % COLUMNS;
  const gint x = gcv_clamp (work.strip * work.layout.strip_width - halo + index, 0, task.width - 1);
  GcvFlipOpponent colours[STEP] = {};
  Quad quads[3][GCV_PARTS];

  if (picture == 2) {
    GCV_UNROLL
    for (gint i = 0; i < 2; i++) {
      prefetch_column<SOURCE == LIGHT> (task, { SOURCE == ONE_FRAME ? 0 : i, x, work.gain },
          picture_top<SOURCE> (work, i) + top + STEP);
    }
    return;
  }

  const Column column = { SOURCE == ONE_FRAME ? 0 : picture, x, work.gain };
  if (SOURCE == COMPOSITE)
    read_composite_column (task, column, top, work.background, colours);
  else if (SOURCE == LIGHT)
    read_light_column (task, column, top, colours);
  else
    read_column (task, column, picture_top<SOURCE> (work, picture) + top, colours);
  GCV_UNROLL
  for (gint i = 0; i < STEP / 2; i++) {
    const GcvFlipOpponent &upper = colours[2 * i], &lower = colours[2 * i + 1];

    gcv_mma_split (upper.y, lower.y, quads[0][GCV_HIGH].words[i], quads[0][GCV_LOW].words[i]);
    gcv_mma_split (upper.cx, lower.cx, quads[1][GCV_HIGH].words[i], quads[1][GCV_LOW].words[i]);
    gcv_mma_split (upper.cz, lower.cz, quads[2][GCV_HIGH].words[i], quads[2][GCV_LOW].words[i]);
  }
  GCV_UNROLL
  for (gint i = 0; i < 3 * GCV_PARTS; i++)
    rows[i / GCV_PARTS][picture][i % GCV_PARTS][index] = quads[i / GCV_PARTS][i % GCV_PARTS];
}

/* Filters @rows into the @STEPS sums. They are block @block of the window of the first. */
template <gint BLOCKS, gint STEPS>
static __device__ __forceinline__ void
filter_step (const Work &work, const Rows &rows, gint block, Responses (&sums)[STEPS])
{
  const gint blocks = BLOCKS == ANY_BLOCKS ? work.layout.blocks : BLOCKS;
  const gint lane = threadIdx.x % GCV_WARP;
  Plane planes[2 * FILTER_PAIRS];

  const auto across = [&] (gint filter) {
    const PairTaps<BLOCKS> taps (
        BLOCKS == NEAR_BLOCKS ? work.shared.near_matrices : work.matrices, filter / 2);
    const Quad *first =
        &rows[gcv_flip_filter_channel (filter)][0][lane / 16][work.warp * SIDE + lane % 16];
    const Quad *const columns[2] = { first, first + GCV_PARTS * COLUMNS };

    convolve_across (taps, blocks, columns, planes + filter / 2 * 2);
    return taps;
  };
  const auto down = [&] (const PairTaps<BLOCKS> &taps, gint filter, gint plane, Response response) {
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
describe (const Responses &sums, gint index, gfloat features[GCV_FLIP_FEATURES])
{
  constexpr gfloat scale = 1 / (TAP_SCALE * TAP_SCALE);

  gcv_flip_describe_colour (scale * sums[BLURRED_Y][index], scale * sums[BLURRED_CX][index],
      scale * sums[BLURRED_CZ][index], features);
  features[GCV_FLIP_EDGE] = scale * gcv_flip_length (sums[EDGE_X][index], sums[EDGE_Y][index]);
  features[GCV_FLIP_POINT] = scale * gcv_flip_length (sums[POINT_X][index], sums[POINT_Y][index]);
}

static __device__ __forceinline__ gfloat
error_between (const gfloat first[GCV_FLIP_FEATURES], const gfloat second[GCV_FLIP_FEATURES])
{
  gfloat change[GCV_FLIP_FEATURES];

  GCV_UNROLL
  for (gint feature = 0; feature < GCV_FLIP_FEATURES; feature++)
    change[feature] = first[feature] - second[feature];
  return gcv_flip_error (change);
}

/* In the last pass, returns what the map now holds. */
template <Source SOURCE>
static __device__ __forceinline__ gfloat
record_error (Work &work, gint x, gint y, gfloat error)
{
  if (x >= work.task.width || y >= work.task.height)
    return 0;

  gfloat *pixel = work.task.map + (y * work.task.width + x);
  if (SOURCE == COMPOSITE && gcv_flip_is_masked (&work.task, x, y)) {
    *pixel = 0;
    return 0;
  }
  /* Errors are ordered like their bits, and nothing waits for this as it would for a read. */
  if (!work.first_pass && !work.last_pass) {
    atomicMax ((guint *) pixel, __float_as_uint (error));
    return 0;
  }
  if (!work.first_pass)
    error = fmaxf (error, __ldcg (pixel));
  *pixel = error;
  if (work.last_pass)
    bin_error (work.shared.histogram, work.extremes, error);
  return error;
}

/* For a warp, whose lanes have two of the cell's errors each. */
static __device__ __forceinline__ void
record_cell (const GcvFlipTask &task, gint x, gint y, gfloat first, gfloat second)
{
  const guint sum = gcv_warp_sum (gcv_flip_window_units (first) + gcv_flip_window_units (second));

  if (threadIdx.x % GCV_WARP == 0 && x < task.width && y < task.height)
    task.cells[y / SIDE * gcv_div_up (task.width, SIDE) + x / SIDE] = sum;
}

/* Where a thread's four features of a step are kept: the same place in every frame. */
static __device__ __forceinline__ float4 *
kept_features (const Work &work, gint step, gint feature)
{
  const gint plane = (work.strip * work.layout.strip_steps + step) * GCV_FLIP_FEATURES + feature;

  return (float4 *) work.task.features + (plane * work.layout.strip_width * 4 + threadIdx.x);
}

template <Source SOURCE, gint BLOCKS, GcvFlipMode MODE>
static __device__ __forceinline__ void
finish_step (Work &work, gint step, const Responses &sums)
{
  const gint x = work.strip * work.layout.strip_width + threadIdx.x / 4;
  const gint y = step * SIDE + threadIdx.x % 4 * 2;
  gfloat features[4][GCV_FLIP_FEATURES], kept[4][GCV_FLIP_FEATURES], errors[4];

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    describe (sums, i, features[i]);

  GCV_UNROLL
  for (gint feature = 0; feature < GCV_FLIP_FEATURES; feature++) {
    if (MODE == GCV_FLIP_COMPARE_WITH_FEATURES) {
      const float4 four = *kept_features (work, step, feature);

      gcv_prefetch (kept_features (work, min (step + 1, work.layout.strip_steps - 1), feature));
      kept[0][feature] = four.x;
      kept[1][feature] = four.y;
      kept[2][feature] = four.z;
      kept[3][feature] = four.w;
    }
  }
  if (MODE != GCV_FLIP_COMPARE_PAIR && work.task.mode != GCV_FLIP_COMPARE_WITH_FEATURES) {
    GCV_UNROLL
    for (gint feature = 0; feature < GCV_FLIP_FEATURES; feature++) {
      *kept_features (work, step, feature) = make_float4 (
          features[0][feature], features[1][feature], features[2][feature], features[3][feature]);
    }
  }

  constexpr gint count = MODE == GCV_FLIP_COMPARE_PAIR ? 2 : MODE == GCV_FLIP_KEEP_FEATURES ? 0 : 4;
  GCV_UNROLL
  for (gint i = 0; i != count; i++)
    errors[i] =
        error_between (features[i], MODE == GCV_FLIP_COMPARE_PAIR ? features[i ^ 2] : kept[i]);
  GCV_UNROLL
  for (gint i = 0; i != count; i++)
    errors[i] =
        record_error<SOURCE> (work, x, picture_top<SOURCE> (work, i / 2) + y + i % 2, errors[i]);
  GCV_UNROLL
  for (gint i = 0; i != count; i += 2) {
    if (BLOCKS == NEAR_BLOCKS && SOURCE != LIGHT && work.task.cells && work.last_pass)
      record_cell (work.task, x, picture_top<SOURCE> (work, i / 2) + y, errors[i], errors[i + 1]);
  }
}

template <Source SOURCE, gint BLOCKS>
static __device__ __forceinline__ void
finish_in_mode (Work &work, gint step, const Responses &sums)
{
  if (SOURCE != ONE_FRAME)
    finish_step<SOURCE, BLOCKS, GCV_FLIP_COMPARE_PAIR> (work, step, sums);
  else if (work.task.mode == GCV_FLIP_KEEP_FEATURES)
    finish_step<SOURCE, BLOCKS, GCV_FLIP_KEEP_FEATURES> (work, step, sums);
  else
    finish_step<SOURCE, BLOCKS, GCV_FLIP_COMPARE_WITH_FEATURES> (work, step, sums);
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

/* A barrier that warps may reach from different places, which bar.sync does not allow. */
template <gint BLOCKS>
static __device__ __forceinline__ void
barrier_if (bool condition)
{
  if (condition)
    asm volatile("barrier.sync 1, %0;" : : "n"(threads_for (BLOCKS)) : "memory");
}

/* Does @steps steps of results, from step @first of the strip.
 *
 * A software pipeline with one barrier a round. Every warp filters (F, on the tensor cores),
 * finishes (E, the error) and converts (C, into shared memory) in turn, but each group meets the
 * barrier at another point of the loop. So a scheduler's three warps are in three different phases,
 * and one has its tensor core while the others use the other units. Numbers are input steps:
 *
 *                 barrier                   barrier
 *     group 0       | F(n)    E(n)    C(n+1)  |     converts the first picture
 *     group 1       | C(n+1)  F(n)    E(n)    |     converts the second
 *     group 2       | E(n-1)  C(n+1)  F(n)    |     only prefetches, and may be absent
 *
 * Between two barriers everyone filters rows[n % 2] and writes rows[(n + 1) % 2], so the barrier
 * both publishes the new rows and frees the old. Groups 1 and 2 convert just after it, which in
 * the loop's terms is two steps ahead: @lead. The loop starts at -2 to fill the pipeline.
 *
 * With shared memory for only one set of rows, all groups keep in step, with a barrier after
 * filtering and another after converting. */
template <Source SOURCE, gint BLOCKS>
static __device__ __forceinline__ void
loop_over_rows (Work &work, gint first, gint steps)
{
  const Layout &layout = work.layout;
  constexpr bool FAR = BLOCKS == ANY_BLOCKS;
  const gint blocks = FAR ? layout.blocks : BLOCKS, halo = halo_of (blocks);
  const gint inputs = steps + blocks - 1;
  const gint group = work.warp / GROUP_WARPS;
  const gint lead = layout.overlaps && group > 0 ? 2 : 1;
  const bool filters = !FAR || work.warp * SIDE < layout.strip_width;
  Responses sums[FAR ? FAR_STEPS : BLOCKS] = {};

#pragma unroll 1
  for (gint input = -2; input < inputs; input++) {
    const gint next = input + lead, complete = input - (blocks - 1);

    if (input >= 0 && filters) {
      if (!FAR || complete > 0)
        shift_sums (sums);
      filter_step<BLOCKS> (work, work.shared.rows[input & layout.overlaps],
          FAR ? min (input, blocks - 1) : blocks - 1, sums);
    }
    barrier_if<BLOCKS> (!layout.overlaps || group == 2);
    if (complete >= 0 && filters)
      finish_in_mode<SOURCE, BLOCKS> (work, first + complete, sums[0]);
    barrier_if<BLOCKS> (layout.overlaps && group == 1);
    if (next >= 0 && next < inputs) {
      convert_step<SOURCE> (
          work, halo, (first + next) * SIDE - halo, work.shared.rows[next & layout.overlaps]);
    }
    barrier_if<BLOCKS> (!layout.overlaps || group == 0);
  }
}

template <Source SOURCE, gint BLOCKS>
static __device__ __forceinline__ void
do_slots (Work &work)
{
  const Layout &layout = work.layout;
  const gint end = min ((blockIdx.x + 1) * layout.block_slots, layout.all_slots);

  for (gint slot = blockIdx.x * layout.block_slots; slot < end;) {
    const gint step = slot % layout.strip_slots;
    const gint steps =
        min (min (end - slot, layout.strip_steps - step), BLOCKS == ANY_BLOCKS ? FAR_STEPS : end);

    work.strip = slot / layout.strip_slots;
    if (steps > 0)
      loop_over_rows<SOURCE, BLOCKS> (work, step, steps);
    slot += max (steps, 1);
  }
}

template <Source SOURCE, gint BLOCKS>
static __global__ void
__launch_bounds__ (threads_for (BLOCKS), 1) flip_filter (const __grid_constant__ GcvFlipTask task,
    const __grid_constant__ Layout layout, const BandMatrices *matrices)
{
  extern __shared__ uint4 memory[];
  constexpr gint THREADS = threads_for (BLOCKS);
  const gint warp = __shfl_sync (GCV_ALL_LANES, threadIdx.x / GCV_WARP, 0);
  Work work = { task, layout, matrices, *(Shared *) memory, warp, 0, 1, 0, true, true, {} };
  const bool is_hdr = SOURCE == LIGHT || (SOURCE == COMPOSITE && task.exposures);
  const gint backgrounds = SOURCE == COMPOSITE ? gcv_flip_count_backgrounds (&task) : 1;
  const gint passes = backgrounds * (is_hdr ? task.exposures->count : 1);

  clear_histogram (work.shared.histogram);
  if (BLOCKS == NEAR_BLOCKS && warp / GROUP_WARPS == 2) {
    GCV_UNROLL
    for (guint first = 0; first < sizeof work.shared.near_matrices / sizeof (Quad);
         first += COLUMNS) {
      const guint i = first + threadIdx.x % COLUMNS;

      ((Quad *) work.shared.near_matrices)[i] = ((const Quad *) matrices)[i];
    }
  }
  for (gint pass = 0; pass < passes; pass++) {
    if (is_hdr)
      work.gain = gcv_flip_exposure_gain (task.exposures, pass / backgrounds);
    work.background = (gfloat) (pass % backgrounds);
    work.first_pass = pass == 0;
    work.last_pass = pass == passes - 1;
    do_slots<SOURCE, BLOCKS> (work);
  }

  __syncthreads ();
  if (task.mode != GCV_FLIP_KEEP_FEATURES &&
      flush_histogram<THREADS> (work.shared.histogram, work.extremes, task.pooling.fine_histogram))
    pool_histogram<THREADS> (work.shared.histogram, task.pooling);
}

/* A block for each filter and block of taps, with a thread for each lane. */
static __global__ void
flip_build_matrices (const __grid_constant__ GcvFlipTaps taps, BandMatrices *matrices)
{
  const gint filter = blockIdx.x, block = blockIdx.y, lane = threadIdx.x;
  const gint offset = block * SIDE - halo_of (gridDim.y) + lane % 4 * 2 - lane / 4;
  const gfloat *weights = &taps.weights[filter][GCV_FLIP_CENTRE_TAP + offset];
  const gint word = block % 2 * 2 + filter % 2;
  auto &quads = matrices[block / 2].quads[filter / 2];

  gcv_mma_split (TAP_SCALE * weights[0], TAP_SCALE * weights[1], quads[GCV_HIGH][lane].words[word],
      quads[GCV_LOW][lane].words[word]);
}

static gint
count_blocks (const GcvFlipTaps *taps)
{
  gint blocks = NEAR_BLOCKS;

  while (halo_of (blocks) < taps->radius)
    blocks += 2;
  return blocks;
}

static Layout
choose_layout (
    GcvStream *stream, const GcvFlipTaps *taps, gint width, gint height, GcvFlipMode mode)
{
  const gsize shared_limit = gcv_device_get_shared_memory_limit (gcv_stream_get_device (stream));
  Layout layout;

  layout.blocks = count_blocks (taps);
  layout.strip_width =
      MIN (warps_for (layout.blocks) * SIDE, COLUMNS - 2 * halo_of (layout.blocks));
  layout.strip_steps = gcv_div_up (height, mode == GCV_FLIP_COMPARE_PAIR ? SIDE : 2 * SIDE);
  layout.overlaps = shared_limit > sizeof (Shared) + 1024;

  const gboolean far = layout.blocks > MIDDLE_BLOCKS;
  const gint grain = far ? FAR_STEPS : 1;
  layout.strip_slots =
      gcv_div_up (layout.strip_steps, grain) * grain + (far ? 0 : layout.blocks - 1);
  layout.all_slots =
      (gcv_div_up (width, layout.strip_width) - 1) * layout.strip_slots + layout.strip_steps;

  const gint even_share = gcv_div_up (layout.all_slots, gcv_resident_blocks (stream, 1) * grain);
  layout.block_slots =
      MIN (even_share * grain, BLOCK_HISTOGRAM_PIXELS / (2 * SIDE * layout.strip_width));
  return layout;
}

gsize
gcv_flip_get_scratch_size_cuda (const GcvStream *stream)
{
  return MAX_BLOCKS / 2 * sizeof (BandMatrices);
}

gsize
gcv_flip_count_features_cuda (GcvStream *stream, const GcvFlipTaps *taps, gint width, gint height)
{
  const Layout layout = choose_layout (stream, taps, width, height, GCV_FLIP_KEEP_FEATURES);
  const gint columns = gcv_div_up (width, layout.strip_width) * layout.strip_width;

  return (gsize) GCV_FLIP_FEATURES * columns * 2 * layout.strip_steps * SIDE;
}

void
gcv_flip_prepare_cuda (GcvStream *stream, const GcvFlipFilterState *state)
{
  gcv_launch (stream, flip_build_matrices, dim3 (GCV_FLIP_FILTERS, count_blocks (&state->taps)),
      GCV_WARP, 0, state->taps, (BandMatrices *) state->scratch);
}

template <Source SOURCE>
static void
launch_filter (GcvStream *stream, const GcvFlipFilterState *state, const GcvFlipTask *task)
{
  const Layout layout = choose_layout (stream, &state->taps, task->width, task->height, task->mode);

  gcv_launch (stream,
      layout.blocks == NEAR_BLOCKS         ? flip_filter<SOURCE, NEAR_BLOCKS>
          : layout.blocks == MIDDLE_BLOCKS ? flip_filter<SOURCE, MIDDLE_BLOCKS>
                                           : flip_filter<SOURCE, ANY_BLOCKS>,
      gcv_div_up (layout.all_slots, layout.block_slots), threads_for (layout.blocks),
      sizeof (Shared) - (layout.overlaps ? 0 : sizeof (Rows)), *task, layout,
      (const BandMatrices *) state->scratch);
}

void
gcv_flip_filter_cuda (GcvStream *stream, const GcvFlipFilterState *state, const GcvFlipTask *task)
{
  if (task->translucent || task->mask.data)
    launch_filter<COMPOSITE> (stream, state, task);
  else if (task->exposures)
    launch_filter<LIGHT> (stream, state, task);
  else if (task->mode == GCV_FLIP_COMPARE_PAIR)
    launch_filter<TWO_FRAMES> (stream, state, task);
  else
    launch_filter<ONE_FRAME> (stream, state, task);
}
