/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast profile's bases and extrema on the CPU. Each worker goes down its rows, and keeps the
 * last few that it has filtered along. */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/sift/common-cpu.h"
#include "cuda/sift/stages.h"

#define ROW_GRAIN 32
#define RADIUS GCV_SIFT_FAST_RADIUS
#define RING_ROWS (2 * RADIUS + 1)
#define FOR_EACH_RADIUS(X) X (3) X (5) X (6) X (8)

enum
{
  SCRATCH_DIFFERENCES = GCV_SIFT_FAST_DIFFERENCES * RING_ROWS,
  SCRATCH_SOURCE = SCRATCH_DIFFERENCES + 3 * GCV_SIFT_FAST_DIFFERENCES,
  /* Two rows, for the Gaussian layers below and above a difference. */
  SCRATCH_GAUSSIAN,
  SCRATCH_OTHER = SCRATCH_GAUSSIAN + 2,
};

G_STATIC_ASSERT (SCRATCH_OTHER < GCV_SIFT_SCRATCH_ROWS);

/* Some filters on their way down @frame, or without one down the base of @octave. */
typedef struct
{
  const GcvSiftWork *work;
  const GcvFrame *frame;
  gint octave;
  gint filter_count;
  const GcvSiftFilter *filters[GCV_SIFT_FAST_DIFFERENCES];
  gint worker;
  /* The first row that has not been read. */
  gint next;
} RowFilter;

static const GcvSiftPlane *
row_filter_plane (const RowFilter *pass)
{
  return &pass->work->pyramid.octaves[pass->octave].base;
}

static gpointer
scratch (const RowFilter *pass, gint row)
{
  return gcv_sift_scratch_row (pass->work, pass->worker, row);
}

static guint16 *
ring_row (const RowFilter *pass, gint filter, gint y)
{
  return scratch (pass, filter * RING_ROWS + (y + RADIUS) % RING_ROWS);
}

GCV_INLINE void
weigh_with_radius (const GcvSiftFilter *filter, gint radius, const guint16 *const *rows, gint width,
    gint dropped_bits, guint16 *restrict to)
{
  const GcvSiftFilter local = *filter;

#pragma omp simd
  for (gint x = 0; x < width; x++) {
    guint32 sum = (1u << dropped_bits) / 2 + (guint32) local.weights[0] * rows[0][x];

    GCV_UNROLL
    for (gint i = 1; i <= radius; i++)
      sum += (guint32) local.weights[i] * (guint16) (rows[-i][x] + rows[i][x]);
    to[x] = (guint16) (sum >> dropped_bits);
  }
}

/* @rows points at the middle one. A constant radius keeps the weights in registers. */
GCV_VECTORISED static void
weigh_rows (const GcvSiftFilter *filter, const guint16 *const *rows, gint width, gint dropped_bits,
    guint16 *to)
{
  switch (filter->radius) {
#define CASE(radius) \
  case radius: \
    weigh_with_radius (filter, radius, rows, width, dropped_bits, to); \
    break;
    FOR_EACH_RADIUS (CASE)
#undef CASE
    default:
      g_assert_not_reached ();
  }
}

GCV_VECTORISED static void
read_source (const RowFilter *pass, gint y, guint16 *restrict to)
{
  const GcvSiftPlane *plane = row_filter_plane (pass);
  const gint width = plane->width;

  if (pass->frame) {
    gfloat *grey = scratch (pass, SCRATCH_OTHER);

    gcv_frame_read_grey_row (pass->frame, y, grey);
    for (gint x = 0; x < width; x++)
      to[x] = (guint16) gcv_sift_level (grey[x]);
  } else {
    memcpy (to, gcv_sift_plane_levels (plane, y), width * sizeof *to);
  }
  for (gint i = 1; i <= RADIUS; i++) {
    to[-i] = to[0];
    to[width - 1 + i] = to[width - 1];
  }
}

static RowFilter
row_filter_begin (gconstpointer job, gint worker, gint y)
{
  RowFilter pass = *(const RowFilter *) job;

  pass.worker = worker;
  pass.next = y - RADIUS;
  return pass;
}

/* Row @y of what a filter makes. @y must not go back. */
static void
row_filter_get_row (RowFilter *pass, gint filter, gint y, gint dropped_bits, guint16 *to)
{
  const GcvSiftPlane *plane = row_filter_plane (pass);
  guint16 *source = scratch (pass, SCRATCH_SOURCE);
  const guint16 *rows[RING_ROWS];

  for (gint i = 0; i < RING_ROWS; i++)
    rows[i] = source + i - RADIUS;
  for (; pass->next <= y + RADIUS; pass->next++) {
    read_source (pass, gcv_clamp (pass->next, 0, plane->height - 1), source);
    for (gint i = 0; i < pass->filter_count; i++) {
      weigh_rows (pass->filters[i], &rows[RADIUS], plane->width, GCV_SIFT_TO_LEVELS,
          ring_row (pass, i, pass->next));
    }
  }

  for (gint i = 0; i < RING_ROWS; i++)
    rows[i] = ring_row (pass, filter, y + i - RADIUS);
  weigh_rows (pass->filters[filter], &rows[RADIUS], plane->width, dropped_bits, to);
}

/* The first filter makes the next octave. From a frame, the second makes this one. */
static void
make_base_rows (gpointer job, gint begin, gint end, gint worker)
{
  RowFilter pass = row_filter_begin (job, worker, begin);
  const GcvSiftPlane *half = &pass.work->pyramid.octaves[pass.octave + 1].base;
  guint16 *row = scratch (&pass, SCRATCH_GAUSSIAN);

  for (gint y = begin; y < end; y++) {
    if (pass.frame)
      row_filter_get_row (
          &pass, 1, y, GCV_SIFT_TO_LEVELS, gcv_sift_plane_levels (row_filter_plane (&pass), y));
    if (y % 2 == 0 && y / 2 < half->height) {
      guint16 *half_row = gcv_sift_plane_levels (half, y / 2);

      row_filter_get_row (&pass, 0, y, GCV_SIFT_TO_LEVELS, row);
      for (gssize x = 0; x < half->width; x++)
        half_row[x] = row[2 * x];
    }
  }
}

void
gcv_sift_fast_make_bases_cpu (const GcvSiftWork *work, const GcvFrame *frame)
{
  const GcvSiftFilter *filters = work->pyramid.filters;
  RowFilter job = { .work = work,
    .frame = frame,
    .filter_count = 2,
    .filters = { &filters[GCV_SIFT_FAST_FRAME_HALVING], &filters[0] } };

  gcv_sift_clear_search_cpu (work);
  gcv_parallel_for (frame->height, ROW_GRAIN, make_base_rows, &job);
}

void
gcv_sift_fast_halve_cpu (const GcvSiftWork *work, gint octave)
{
  RowFilter job = { .work = work,
    .octave = octave - 1,
    .filter_count = 1,
    .filters = { &work->pyramid.filters[GCV_SIFT_FAST_LAYERS] } };

  gcv_parallel_for (row_filter_plane (&job)->height, ROW_GRAIN, make_base_rows, &job);
}

static gint16 *
difference_row (const RowFilter *pass, gint layer, gint y)
{
  return scratch (pass, SCRATCH_DIFFERENCES + 3 * layer + y % 3);
}

GCV_VECTORISED static void
make_differences (RowFilter *pass, gint y)
{
  const gint width = row_filter_plane (pass)->width;
  const guint16 *below = gcv_sift_plane_levels (row_filter_plane (pass), y);

  for (gint layer = 0; layer < GCV_SIFT_FAST_DIFFERENCES; layer++) {
    const gint scale = layer == 0 ? GCV_SIFT_STEPS_PER_LEVEL : 1;
    guint16 *above = scratch (pass, SCRATCH_GAUSSIAN + layer % 2);
    gint16 *difference = difference_row (pass, layer, y);

    row_filter_get_row (pass, layer, y, GCV_SIFT_TO_STEPS, above);
#pragma omp simd
    for (gint x = 0; x < width; x++)
      difference[x] = (gint16) (above[x] - scale * below[x]);
    below = above;
  }
}

/* Marks the pixels that their four nearest neighbours and their two in scale do not beat. */
GCV_VECTORISED static void
mark_extrema (const gint16 *rows[3][3], gint width, gint16 least, guint8 *restrict marks)
{
  const gint16 *row = rows[1][1], *up = rows[1][0], *down = rows[1][2];
  const gint16 *below = rows[0][1], *above = rows[2][1], most = (gint16) -least;

  for (gint x = GCV_SIFT_BORDER; x < width - GCV_SIFT_BORDER; x++) {
    const gint16 value = row[x], left = row[x - 1], right = row[x + 1];
    const gint16 a = up[x], b = down[x], c = below[x], d = above[x];
    const gint16 highest = MAX (MAX (left, right), MAX (MAX (a, b), MAX (c, d)));
    const gint16 lowest = MIN (MIN (left, right), MIN (MIN (a, b), MIN (c, d)));

    marks[x] = ((value > least) & (value >= highest)) | ((value < most) & (value <= lowest));
  }
}

GCV_VECTORISED static void
search_row (const RowFilter *pass, gint layer, gint y, gint least)
{
  const gint width = row_filter_plane (pass)->width;
  guint8 *marks = scratch (pass, SCRATCH_OTHER);
  const guint8 *end = marks + width - GCV_SIFT_BORDER;
  const gint16 *rows[3][3];

  for (gint i = 0; i < 9; i++)
    rows[i / 3][i % 3] = difference_row (pass, layer - 1 + i / 3, y - 1 + i % 3);
  mark_extrema (rows, width, (gint16) least, marks);
  for (const guint8 *at = marks + GCV_SIFT_BORDER; (at = memchr (at, 1, end - at)); at++) {
    const GcvSiftSite site = { pass->octave, layer, (gint) (at - marks), y };
    GcvSiftCandidate candidate;
    GcvSiftCube cube;

    for (gint i = 0; i < 27; i++)
      cube.at[i / 9][i / 3 % 3][i % 3] =
          gcv_sift_steps_to_grey (rows[i / 9][i / 3 % 3][site.x - 1 + i % 3]);
    if (gcv_sift_fast_examine (&pass->work->pyramid, &pass->work->search, site, &cube, &candidate))
      gcv_sift_add_candidate_cpu (&pass->work->search, &candidate);
  }
}

static void
detect_rows (gpointer job, gint begin, gint end, gint worker)
{
  RowFilter pass = row_filter_begin (job, worker, GCV_SIFT_BORDER + begin - 1);
  const gint least = gcv_sift_least_steps (&pass.work->search.params, pass.octave);

  make_differences (&pass, GCV_SIFT_BORDER + begin - 1);
  make_differences (&pass, GCV_SIFT_BORDER + begin);
  for (gint y = GCV_SIFT_BORDER + begin; y < GCV_SIFT_BORDER + end; y++) {
    make_differences (&pass, y + 1);
    for (gint layer = 1; layer <= GCV_SIFT_FAST_LAYERS; layer++)
      search_row (&pass, layer, y, least);
  }
}

void
gcv_sift_fast_detect_cpu (const GcvSiftWork *work)
{
  RowFilter job = { .work = work, .filter_count = GCV_SIFT_FAST_DIFFERENCES };

  for (gint i = 0; i < job.filter_count; i++)
    job.filters[i] = &work->pyramid.filters[1 + i];
  for (; job.octave < work->pyramid.octave_count; job.octave++) {
    const GcvSiftPlane *base = row_filter_plane (&job);

    if (base->width > 2 * GCV_SIFT_BORDER) {
      gcv_parallel_for (base->height - 2 * GCV_SIFT_BORDER, ROW_GRAIN, detect_rows, &job);
    }
  }
}
