/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The opencv profile's Gaussian layers on the CPU. */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/sift/common-cpu.h"
#include "cuda/sift/stages.h"

#define ROW_GRAIN 32
/* Holds the rows under the base's filter. */
#define RING_ROWS 16

enum
{
  SCRATCH_BETWEEN = RING_ROWS,
  SCRATCH_NEAR,
  SCRATCH_FAR,
};

G_STATIC_ASSERT (SCRATCH_FAR < GCV_SIFT_SCRATCH_ROWS);

typedef struct
{
  const GcvSiftWork *work;
  const GcvFrame *frame;
} BaseJob;

typedef struct
{
  const GcvSiftWork *work;
  const GcvSiftFilter *filter;
  GcvSiftPlane from, to, half;
} BlurJob;

GCV_INLINE void
filter_with_radius (const GcvSiftFilter *filter, gint radius, const gfloat *const *rows, gint width,
    gfloat *restrict between, gfloat *restrict to)
{
  const GcvSiftFilter local = *filter;

#pragma omp simd
  for (gint x = 0; x < width; x++) {
    gfloat sum = local.taps[0] * rows[0][x];

    GCV_UNROLL
    for (gint i = 1; i <= radius; i++)
      sum = fmaf (local.taps[i], rows[-i][x] + rows[i][x], sum);
    between[x] = sum;
  }
  for (gint i = 1; i <= radius; i++) {
    between[-i] = between[gcv_sift_mirror (-i, width)];
    between[width - 1 + i] = between[gcv_sift_mirror (width - 1 + i, width)];
  }
#pragma omp simd
  for (gint x = 0; x < width; x++)
    to[x] = gcv_sift_convolve (&between[x], local.taps, radius);
}

/* @rows points at the middle one. A constant radius keeps the taps in registers. */
GCV_VECTORISED static void
filter_rows (
    const GcvSiftFilter *filter, const gfloat *const *rows, gint width, gfloat *between, gfloat *to)
{
  switch (filter->radius) {
#define CASE(radius) \
  case radius: \
    filter_with_radius (filter, radius, rows, width, between, to); \
    break;
    GCV_SIFT_FOR_EACH_RADIUS (CASE)
#undef CASE
    default:
      g_assert_not_reached ();
  }
}

static void
blur_rows (gpointer data, gint begin, gint end, gint worker)
{
  const BlurJob *job = data;
  const GcvSiftPlane *from = &job->from;
  gfloat *between = gcv_sift_scratch_row (job->work, worker, SCRATCH_BETWEEN);
  const gfloat *rows[2 * GCV_SIFT_MAX_RADIUS + 1];

  for (gint y = begin; y < end; y++) {
    gfloat *row = gcv_sift_plane_row (&job->to, y);

    for (gint i = -job->filter->radius; i <= job->filter->radius; i++)
      rows[GCV_SIFT_MAX_RADIUS + i] =
          gcv_sift_plane_row (from, gcv_sift_mirror (y + i, from->height));
    filter_rows (job->filter, &rows[GCV_SIFT_MAX_RADIUS], from->width, between, row);
    if (job->half.data && y % 2 == 0 && y / 2 < job->half.height) {
      gfloat *half_row = gcv_sift_plane_row (&job->half, y / 2);

      for (gssize x = 0; x < job->half.width; x++)
        half_row[x] = row[2 * x];
    }
  }
}

void
gcv_sift_opencv_blur_cpu (const GcvSiftWork *work, const GcvSiftFilter *filter, GcvSiftPlane from,
    GcvSiftPlane to, GcvSiftPlane half)
{
  BlurJob job = { work, filter, from, to, half };

  gcv_parallel_for (from.height, ROW_GRAIN, blur_rows, &job);
}

/* Across first, then down. Writes to the margins of @near and @far. */
GCV_VECTORISED static void
double_row (gfloat *restrict near, gfloat *restrict far, gssize width, gfloat *restrict to)
{
  near[-1] = near[0];
  far[-1] = far[0];
  near[width] = near[width - 1];
  far[width] = far[width - 1];
  for (gssize x = 0; x < width; x++) {
    to[2 * x] = gcv_sift_double (
        gcv_sift_double (near[x], near[x - 1]), gcv_sift_double (far[x], far[x - 1]));
    to[2 * x + 1] = gcv_sift_double (
        gcv_sift_double (near[x], near[x + 1]), gcv_sift_double (far[x], far[x + 1]));
  }
}

static void
read_unblurred_row (const BaseJob *job, gint y, gint worker, gfloat *to)
{
  const GcvFrame *frame = job->frame;
  gfloat *near = gcv_sift_scratch_row (job->work, worker, SCRATCH_NEAR);
  gfloat *far = gcv_sift_scratch_row (job->work, worker, SCRATCH_FAR);

  gcv_frame_read_grey_row (frame, y / 2, near);
  gcv_frame_read_grey_row (frame, gcv_sift_far_source (y, frame->height), far);
  double_row (near, far, frame->width, to);
}

static void
make_base_rows (gpointer data, gint begin, gint end, gint worker)
{
  const BaseJob *job = data;
  const GcvSiftWork *work = job->work;
  const GcvSiftPlane *base = &work->pyramid.octaves[0].base;
  const GcvSiftFilter *filter = &work->pyramid.filters[0];
  const gfloat *rows[2 * GCV_SIFT_MAX_RADIUS + 1];
  gint next = MAX (begin - filter->radius, 0);

  for (gint y = begin; y < end; y++) {
    for (; next <= MIN (y + filter->radius, base->height - 1); next++)
      read_unblurred_row (job, next, worker, gcv_sift_scratch_row (work, worker, next % RING_ROWS));
    for (gint i = -filter->radius; i <= filter->radius; i++) {
      rows[GCV_SIFT_MAX_RADIUS + i] =
          gcv_sift_scratch_row (work, worker, gcv_sift_mirror (y + i, base->height) % RING_ROWS);
    }
    filter_rows (filter, &rows[GCV_SIFT_MAX_RADIUS], base->width,
        gcv_sift_scratch_row (work, worker, SCRATCH_BETWEEN), gcv_sift_plane_row (base, y));
  }
}

void
gcv_sift_opencv_make_base_cpu (const GcvSiftWork *work, const GcvFrame *frame)
{
  BaseJob job = { work, frame };

  gcv_sift_clear_search_cpu (work);
  gcv_parallel_for (work->pyramid.octaves[0].base.height, ROW_GRAIN, make_base_rows, &job);
}
