/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The opencv profile's extrema on the CPU. Each worker keeps the last three rows of every
 * difference layer. */
#include "cuda/core/threads.h"
#include "cuda/sift/common-cpu.h"
#include "cuda/sift/stages.h"

#define ROW_GRAIN 32
#define DIFFERENCES (GCV_SIFT_STORED_LAYERS - 1)
#define SCRATCH_MARKS (3 * DIFFERENCES)

G_STATIC_ASSERT (SCRATCH_MARKS < GCV_SIFT_SCRATCH_ROWS);

typedef struct
{
  const GcvSiftWork *work;
  gint octave;
} Job;

static gfloat *
difference_row (const GcvSiftWork *work, gint worker, gint layer, gint y)
{
  return gcv_sift_scratch_row (work, worker, 3 * layer + y % 3);
}

GCV_VECTORISED static void
make_differences (const Job *job, gint worker, gint y)
{
  const GcvSiftOctave *octave = &job->work->pyramid.octaves[job->octave];
  const gint width = octave->base.width;
  const gfloat *below = gcv_sift_plane_row (&octave->base, y);

  for (gint layer = 0; layer < DIFFERENCES; layer++) {
    const gfloat *above = below + octave->layer_step;
    gfloat *difference = difference_row (job->work, worker, layer, y);

#pragma omp simd
    for (gint x = 0; x < width; x++)
      difference[x] = above[x] - below[x];
    below = above;
  }
}

/* Marks the pixels that their four nearest neighbours and their two in scale do not beat. */
GCV_VECTORISED static void
mark_extrema (const gfloat *rows[3][3], gint width, gfloat least, guint8 *restrict marks)
{
  const gfloat *row = rows[1][1], *up = rows[1][0], *down = rows[1][2];
  const gfloat *below = rows[0][1], *above = rows[2][1];

  for (gint x = GCV_SIFT_BORDER; x < width - GCV_SIFT_BORDER; x++) {
    const gfloat value = row[x], left = row[x - 1], right = row[x + 1];
    const gfloat a = up[x], b = down[x], c = below[x], d = above[x];
    const gfloat highest = MAX (MAX (left, right), MAX (MAX (a, b), MAX (c, d)));
    const gfloat lowest = MIN (MIN (left, right), MIN (MIN (a, b), MIN (c, d)));

    marks[x] = ((value > least) & (value >= highest)) | ((value < -least) & (value <= lowest));
  }
}

/* Makes the last layer around @site, in the same order of operations as a stored one. */
GCV_VECTORISED static void
complete_cube (const GcvSiftPyramid *pyramid, const GcvSiftSite *site, GcvSiftCube *cube)
{
  enum
  {
    RADIUS = GCV_SIFT_MAX_RADIUS,
    SPAN = GCV_SIFT_LAST_LAYER_SPAN
  };
  const GcvSiftPlane from =
      gcv_sift_octave_layer (&pyramid->octaves[site->octave], GCV_SIFT_STORED_LAYERS - 1);
  const gfloat *taps = pyramid->filters[GCV_SIFT_STORED_LAYERS].taps;
  gfloat square[SPAN][SPAN], between[SPAN];
  gint columns[SPAN];

  for (gint x = 0; x < SPAN; x++)
    columns[x] = gcv_sift_mirror (site->x - SPAN / 2 + x, from.width);
  for (gint y = 0; y < SPAN; y++) {
    const gfloat *row =
        gcv_sift_plane_row (&from, gcv_sift_mirror (site->y - SPAN / 2 + y, from.height));

    for (gint x = 0; x < SPAN; x++)
      square[x][y] = row[columns[x]];
  }
  for (gint y = 0; y < 3; y++) {
    for (gint x = 0; x < SPAN; x++)
      between[x] = gcv_sift_convolve (&square[x][RADIUS + y], taps, RADIUS);
    for (gint x = 0; x < 3; x++) {
      cube->at[2][y][x] =
          gcv_sift_convolve (&between[RADIUS + x], taps, RADIUS) - square[RADIUS + x][RADIUS + y];
    }
  }
}

GCV_VECTORISED static void
refine (const GcvSiftWork *work, GcvSiftSite site)
{
  const GcvSiftPyramid *pyramid = &work->pyramid;
  const GcvSiftOctave *octave = &pyramid->octaves[site.octave];
  GcvSiftCandidate candidate;
  GcvSiftCube cube;
  GcvSiftFit fit;
  gint fits = 0;

  do {
    gcv_sift_read_cube (octave, &site, &cube);
    if (gcv_sift_needs_last_layer (&site) &&
        (fits > 0 || gcv_sift_is_extremum (GCV_SIFT_PROFILE_OPENCV, &cube)))
      complete_cube (pyramid, &site, &cube);
    if (fits == 0 && !gcv_sift_is_extremum (GCV_SIFT_PROFILE_OPENCV, &cube))
      return;
    fit = gcv_sift_fit_jointly (&cube);
  } while (gcv_sift_move (octave, &fit, ++fits, &site));

  if (gcv_sift_has_settled (&fit) &&
      gcv_sift_accept (GCV_SIFT_PROFILE_OPENCV, pyramid, &work->search, site, &fit, &candidate))
    gcv_sift_add_candidate_cpu (&work->search, &candidate);
}

static void
search_row (const Job *job, gint worker, gint layer, gint y)
{
  const GcvSiftWork *work = job->work;
  const gint width = work->pyramid.octaves[job->octave].base.width;
  guint8 *marks = (guint8 *) gcv_sift_scratch_row (work, worker, SCRATCH_MARKS);
  const guint8 *end = marks + width - GCV_SIFT_BORDER;
  const gfloat *rows[3][3];

  /* In place of the difference that is not stored, the searched one is compared with itself. */
  for (gint i = 0; i < 9; i++) {
    rows[i / 3][i % 3] =
        difference_row (work, worker, MIN (layer - 1 + i / 3, DIFFERENCES - 1), y - 1 + i % 3);
  }
  mark_extrema (rows, width, gcv_sift_least_difference (&work->search.params), marks);
  for (const guint8 *at = marks + GCV_SIFT_BORDER; (at = memchr (at, 1, end - at)); at++)
    refine (work, (GcvSiftSite){ job->octave, layer, (gint) (at - marks), y });
}

static void
detect_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;

  make_differences (job, worker, GCV_SIFT_BORDER + begin - 1);
  make_differences (job, worker, GCV_SIFT_BORDER + begin);
  for (gint y = GCV_SIFT_BORDER + begin; y < GCV_SIFT_BORDER + end; y++) {
    make_differences (job, worker, y + 1);
    for (gint layer = 1; layer <= GCV_SIFT_OPENCV_LAYERS; layer++)
      search_row (job, worker, layer, y);
  }
}

void
gcv_sift_opencv_detect_cpu (const GcvSiftWork *work, gint octave)
{
  const GcvSiftPlane *base = &work->pyramid.octaves[octave].base;
  Job job = { work, octave };

  if (base->width > 2 * GCV_SIFT_BORDER) {
    gcv_parallel_for (base->height - 2 * GCV_SIFT_BORDER, ROW_GRAIN, detect_rows, &job);
  }
}
