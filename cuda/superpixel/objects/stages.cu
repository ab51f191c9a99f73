/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Following objects. A thread has a cell, and a block that misses its object's window returns. */
#include "cuda/core/reduce.cuh"
#include "cuda/superpixel/objects/finish.h"
#include "cuda/superpixel/objects/stages.h"

#define BLOCK_ROWS 8
#define BLOCK_THREADS (GCV_WARP * BLOCK_ROWS)
#define BLOCK dim3 (GCV_WARP, BLOCK_ROWS)
/* When labelling pixels. */
#define THREAD_ROWS 4

static __device__ __forceinline__ int2
own_cell (void)
{
  return make_int2 (
      (gint) (blockIdx.x * GCV_WARP + threadIdx.x), (gint) (blockIdx.y * BLOCK_ROWS + threadIdx.y));
}

static dim3
cell_grid (const GcvObjWork *work, gint layers)
{
  return dim3 (gcv_div_up (work->columns, GCV_WARP), gcv_div_up (work->rows, BLOCK_ROWS), layers);
}

/* Adds the first @COUNT of a whole warp's totals to @to, a lane for each. */
template <gint COUNT>
static __device__ __forceinline__ void
merge_totals (GcvObjTotals *to, const GcvObjTotals &totals)
{
  const gint lane = (gint) threadIdx.x;
  gint own = 0;

  if (!__any_sync (GCV_ALL_LANES, totals.of[GCV_OBJ_AREA]))
    return;
  GCV_UNROLL
  for (gint i = 0; i < COUNT; i++) {
    const gint merged =
        i < GCV_OBJ_AREA ? (gint) gcv_warp_max ((guint) totals.of[i]) : gcv_warp_sum (totals.of[i]);

    own = i == lane ? merged : own;
  }
  if (lane < GCV_OBJ_AREA)
    atomicMax (&to->of[lane], own);
  else if (lane < COUNT)
    atomicAdd (&to->of[lane], own);
}

/* Each lane of a whole warp adds 1 to its @count, unless that is NULL. Most name the same few. */
static __device__ __forceinline__ void
increment (gint *count)
{
  const guint alike = __match_any_sync (GCV_ALL_LANES, (unsigned long long) count);

  if (count && alike >> threadIdx.x == 1)
    atomicAdd (count, __popc (alike));
}

static __global__ void
carry_masks (GcvObjWork work, GcvFrame frame)
{
  const int2 cell = own_cell ();
  const gboolean inside = cell.x < work.columns && cell.y < work.rows;
  const GcvObjSource source = gcv_obj_source (&work, inside ? cell.x : 0, inside ? cell.y : 0);
  const gint light_votes =
      gcv_warp_sum (inside ? gcv_obj_describe (&work, &frame, &source, cell.x, cell.y) : 0);

  if (threadIdx.x == 0 && light_votes)
    atomicAdd (work.light_votes, light_votes);
  for (gint object = 0; object < work.count; object++) {
    GcvObjTotals totals = {};

    if (inside)
      gcv_obj_carry (&work, object, &source, cell.x, cell.y, &totals);
    merge_totals<GCV_OBJ_TOTALS> (&work.counts[object].carried, totals);
  }
}

static void
carry (GcvStream *stream, const GcvObjWork *work, const GcvFrame *frame)
{
  gcv_launch (stream, carry_masks, cell_grid (work, 1), BLOCK, 0, *work, *frame);
}

static __global__ void
count_motions (GcvObjWork work)
{
  const int2 cell = own_cell ();
  const GcvObjWindow window = gcv_obj_window (&work, (gint) blockIdx.z);

  increment (gcv_obj_in_window (&window, cell.x, cell.y)
          ? gcv_obj_motion_count (&work, (gint) blockIdx.z, &window, cell.x, cell.y)
          : NULL);
}

/* Pass -1 weighs the evidence. */
template <gint PASS>
static __global__ void
infer_cells (GcvObjWork work)
{
  const int2 cell = own_cell ();
  const GcvObjWindow window = gcv_obj_window (&work, (gint) blockIdx.z);

  if (!gcv_obj_in_window (&window, cell.x, cell.y))
    return;

  const GcvObjTaps taps = gcv_obj_taps (&work, &window, MAX (PASS, 0));
  if constexpr (PASS < 0)
    gcv_obj_weigh (&work, (gint) blockIdx.z, &window, &taps, cell.x, cell.y);
  else
    gcv_obj_smooth (&work, (gint) blockIdx.z, &window, &taps, PASS, cell.x, cell.y);
}

static void
infer (GcvStream *stream, const GcvObjWork *work)
{
  static_assert (GCV_OBJ_PASSES == 3, "a kernel for each pass");
  void (*const kernels[]) (GcvObjWork) = { count_motions, infer_cells<-1>, infer_cells<0>,
    infer_cells<1>, infer_cells<2> };

  for (const auto kernel : kernels)
    gcv_launch (stream, kernel, cell_grid (work, work->count), BLOCK, 0, *work);
}

static __global__ void
decide_cells (GcvObjWork work)
{
  __shared__ GcvObjWindow windows[GCV_MAX_OBJECTS];
  const gint thread = (gint) (threadIdx.y * GCV_WARP + threadIdx.x);
  const int2 cell = own_cell ();

  if (thread < work.count)
    windows[thread] = gcv_obj_window (&work, thread);
  __syncthreads ();

  const gint owner = cell.x < work.columns && cell.y < work.rows
      ? gcv_obj_decide (&work, windows, cell.x, cell.y)
      : 0;
  for (gint object = 0; object < work.count; object++) {
    increment (gcv_obj_in_window (&windows[object], cell.x, cell.y)
            ? gcv_obj_colour_count (&work, object, owner, cell.x, cell.y)
            : NULL);
  }
  increment (owner ? &work.counts[owner - 1].cells : NULL);
}

static void
decide (GcvStream *stream, const GcvObjWork *work)
{
  gcv_launch (stream, decide_cells, cell_grid (work, 1), BLOCK, 0, *work);
}

static __global__ void
learn_colours (GcvObjWork work)
{
  const GcvObjWindow window = gcv_obj_window (&work, (gint) blockIdx.y);

  gcv_obj_learn (
      &work, (gint) blockIdx.y, &window, (gint) (blockIdx.x * BLOCK_THREADS + threadIdx.x));
}

static void
learn (GcvStream *stream, const GcvObjWork *work)
{
  gcv_launch (stream, learn_colours, dim3 (GCV_OBJ_COLOUR_BINS / BLOCK_THREADS, work->count),
      BLOCK_THREADS, 0, *work);
}

static __global__ void
label_pixels (GcvObjWork work, GcvFrame frame)
{
  const gint x = own_cell ().x, top = own_cell ().y * THREAD_ROWS;
  guint labels = 0;

  for (gint i = 0; i < THREAD_ROWS && x < work.width && top + i < work.height; i++) {
    const gint label = gcv_obj_label_pixel (&work, &frame, x, top + i);

    work.labels[(top + i) * work.width + x] = (guint8) label;
    labels |= (guint) label << 8 * i;
  }

  /* Each round takes the object that is in the highest byte of the warp's highest word. */
  for (guint highest; (highest = gcv_warp_max (labels));) {
    const guint label = highest >> (31 - __clz ((gint) highest)) / 8 * 8;
    GcvObjTotals totals = {};

    GCV_UNROLL
    for (gint i = 0; i < THREAD_ROWS; i++) {
      if ((labels >> 8 * i & 0xff) == label) {
        gcv_obj_add_place (&totals, x, top + i);
        labels &= ~(0xffu << 8 * i);
      }
    }
    merge_totals<GCV_OBJ_AREA + 1> (&work.counts[label - 1].pixels, totals);
  }
}

static __global__ void
publish_boxes (GcvObjWork work)
{
  gcv_obj_publish (&work, (gint) threadIdx.x);
}

static void
publish (GcvStream *stream, const GcvObjWork *work, const GcvFrame *frame)
{
  gcv_launch (stream, label_pixels,
      gcv_grid (work->width, work->height, dim3 (GCV_WARP, BLOCK_ROWS * THREAD_ROWS)), BLOCK, 0,
      *work, *frame);
  gcv_launch (stream, publish_boxes, 1, work->count, 0, *work);
}

const GcvObjStages gcv_obj_stages_cuda = { carry, infer, decide, learn, publish };
