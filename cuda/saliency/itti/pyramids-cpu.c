/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/rows.h"
#include "cuda/image/taps-cpu.h"
#include "cuda/saliency/itti/channels.h"
#include "cuda/saliency/itti/stages.h"

/* More than the rows of level 2 that one row of the frame adds to. */
#define OPEN_ROWS 8
/* Runs of rows share their edges' work, so they should be long. */
#define READ_GRAIN 30
#define BAND_ROWS 32
#define BAND_MARGIN (2 * GCV_B9_RADIUS)
#define BAND_PLANES (2 + GCV_WAVES)

typedef struct
{
  const GcvPyramids *pyramids;
  gfloat *scratch;
  const GcvFrame *frame;
  const GcvRunningMean *running_mean;
  gint level;
  GcvMotionHistory history;
  const GcvMaps *maps;
} Job;

static gsize
get_worker_scratch_size (const GcvPyramids *pyramids)
{
  const GcvLevel *level = &pyramids->levels[GCV_FIRST_LEVEL];
  const gsize reading = (gsize) (GCV_SOURCES * (OPEN_ROWS + 1) + 3) * pyramids->levels[0].width;
  const gsize band =
      (gsize) (BAND_PLANES * (BAND_ROWS + 2 * BAND_MARGIN) + 2) * (level->width + 2 * BAND_MARGIN);
  const gsize contrast = (gsize) level->width * (level->height + 2);

  return MAX (MAX (reading, band), contrast);
}

gsize
gcv_itti_get_pyramid_scratch_cpu (GcvStream *stream, const GcvPyramids *pyramids)
{
  return gcv_get_worker_count () * get_worker_scratch_size (pyramids);
}

static gfloat *
worker_scratch (const Job *job, gint worker)
{
  return job->scratch + worker * get_worker_scratch_size (job->pyramids);
}

/* Fills a row for each source but the last, then one with the next running mean. Uses three more.
 */
GCV_INLINE void
read_sources (const Job *job, gint y, gfloat *rows)
{
  const gint width = job->frame->width;
  const GcvRunningMean running_mean = *job->running_mean;
  gfloat *intensity = rows + GCV_SOURCE_INTENSITY * width;
  gfloat *after = rows + GCV_SOURCE_SMOOTH * width;
  gfloat *rgb = rows + GCV_SOURCES * width;

  gcv_frame_read_rgb_row (job->frame, y, rgb, rgb + width, rgb + 2 * width);
#pragma omp simd
  for (gint x = 0; x < width; x++) {
    const GcvRgb colour = { rgb[x], rgb[width + x], rgb[2 * width + x] };

    intensity[x] = gcv_intensity (colour);
    gcv_opponent_colours (
        colour, &rows[GCV_SOURCE_RED_GREEN * width + x], &rows[GCV_SOURCE_BLUE_YELLOW * width + x]);
  }

  memcpy (after,
      running_mean.before ? running_mean.before + (gsize) y * running_mean.stride : intensity,
      sizeof (gfloat) * width);
#pragma omp simd
  for (gint x = 0; x < width; x++)
    rows[GCV_SOURCE_FLICKER * width + x] = gcv_flicker (intensity[x], running_mean.lag, &after[x]);
}

/* Adds @row of the frame, which is its row @y, to the open rows of level 2 in [@begin, @end), and
 * finishes those that it is the last for. */
GCV_INLINE void
add_to_open_rows (
    const Job *job, gint source, const gfloat *row, gint y, gint begin, gint end, gfloat *open_rows)
{
  const GcvResize *resize = gcv_source_resize (job->pyramids, source, GCV_FIRST_LEVEL);
  const gint width = resize->x.source_size, radius = resize->y.radius;
  gfloat *level = gcv_source_level (job->pyramids, source, GCV_FIRST_LEVEL);

  for (gint out = MAX (begin, gcv_div_up (y - radius, 4)); out < end && 4 * out - radius <= y;
       out++) {
    gfloat *sums = open_rows + (source * OPEN_ROWS + out % OPEN_ROWS) * width;

    if (y == MAX (4 * out - radius, 0))
      gcv_row_clear (sums, width);
    gcv_row_accumulate (sums, row, gcv_taps_weight (&resize->y, out, y), width);
    if (y == MIN (4 * out + radius, resize->y.source_size - 1))
      gcv_row_resize (&resize->x, sums, level + out * resize->x.size);
  }
}

GCV_VECTORISED static void
read_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvTaps *widest = &gcv_source_resize (job->pyramids, GCV_SOURCE_SMOOTH, GCV_FIRST_LEVEL)->y;
  const gint width = job->frame->width, height = job->frame->height;
  const gint own_end = end == widest->size ? height : 4 * end;
  gfloat *open_rows = worker_scratch (job, worker);
  gfloat *rows = open_rows + GCV_SOURCES * OPEN_ROWS * width;

  for (gint y = MAX (4 * begin - widest->radius, 0);
       y <= MIN (4 * (end - 1) + widest->radius, height - 1); y++) {
    read_sources (job, y, rows);
    if (y >= 4 * begin && y < own_end) {
      memcpy (job->running_mean->after + (gsize) y * job->running_mean->stride,
          rows + GCV_SOURCE_SMOOTH * width, sizeof (gfloat) * width);
    }
    for (gint source = 0; source < GCV_SOURCES; source++) {
      const gint row = source == GCV_SOURCE_SMOOTH ? GCV_SOURCE_INTENSITY : source;

      add_to_open_rows (job, source, rows + row * width, y, begin, end, open_rows);
    }
  }
}

void
gcv_itti_read_frame_cpu (GcvStream *stream, const GcvPyramids *pyramids, const GcvFrame *frame,
    const GcvRunningMean *running_mean, gfloat *scratch)
{
  Job job = { pyramids, scratch, .frame = frame, .running_mean = running_mean };

  gcv_parallel_for (pyramids->levels[GCV_FIRST_LEVEL].height, READ_GRAIN, read_rows, &job);
}

GCV_VECTORISED static void
halve_sources (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const gint parent = job->pyramids->levels[job->level].parent;
  gfloat *row = worker_scratch (job, worker);

  for (gint source = begin; source < end; source++) {
    const GcvResize *resize = gcv_source_resize (job->pyramids, source, job->level);
    const gfloat *from = gcv_source_level (job->pyramids, source, parent);
    gfloat *to = gcv_source_level (job->pyramids, source, job->level);

    for (gint y = 0; y < resize->y.size; y++) {
      gcv_rows_resize (&resize->y, y, from, resize->x.source_size, row);
      gcv_row_resize (&resize->x, row, to + y * resize->x.size);
    }
  }
}

void
gcv_itti_halve_cpu (
    GcvStream *stream, const GcvPyramids *pyramids, gint first, gint last, gfloat *scratch)
{
  for (gint level = first; level <= last; level++) {
    Job job = { pyramids, scratch, .level = level };

    gcv_parallel_for (GCV_SOURCES, level > GCV_MAP_LEVEL ? GCV_SOURCES : 1, halve_sources, &job);
  }
}

/* Some rows of a level with a margin of zeros. The planes point at the level's column 0 of row
 * @top. */
typedef struct
{
  const GcvLevel *level;
  gint top, rows;
  gint stride, plane_size;
  gfloat *picture, *blurred, *waves;
  gfloat *border_gains, *orientation_gains;
} Band;

static Band
band_new (const GcvLevel *level, gint top, gint rows, gfloat *scratch)
{
  Band band = { level, top, rows, .stride = level->width + 2 * BAND_MARGIN };

  band.plane_size = band.stride * (rows + 2 * BAND_MARGIN);
  gcv_row_clear (scratch, BAND_PLANES * band.plane_size);
  band.picture = scratch + BAND_MARGIN * band.stride + BAND_MARGIN;
  band.blurred = band.picture + band.plane_size;
  band.waves = band.blurred + band.plane_size;
  band.border_gains = scratch + BAND_PLANES * band.plane_size;
  band.orientation_gains = band.border_gains + level->width;
  for (gint x = 0; x < level->width; x++) {
    band.border_gains[x] = gcv_b9_border_gain (x, level->width);
    band.orientation_gains[x] =
        band.border_gains[x] * gcv_orientation_fade (level, x, level->width);
  }
  return band;
}

GCV_INLINE void
band_load (const Band *band, const gfloat *smooth)
{
  const gint width = band->level->width;

  for (gint y = MAX (-BAND_MARGIN, -band->top);
       y < MIN (band->rows + BAND_MARGIN, band->level->height - band->top); y++) {
    gfloat *picture = band->picture + y * band->stride, *blurred = band->blurred + y * band->stride;

    memcpy (picture, smooth + (band->top + y) * width, sizeof (gfloat) * width);
#pragma omp simd
    for (gint x = 0; x < width; x++)
      blurred[x] = gcv_wave_filter (GCV_WAVE_NONE, picture + x, 1) * band->border_gains[x];
  }
}

/* Takes the blur from the picture, and filters what is left along its rows. */
GCV_INLINE void
band_filter_rows (const Band *band)
{
  const gint width = band->level->width, stride = band->stride;

  for (gint y = MAX (-GCV_B9_RADIUS, -band->top);
       y < MIN (band->rows + GCV_B9_RADIUS, band->level->height - band->top); y++) {
    const gfloat gain = gcv_b9_border_gain (band->top + y, band->level->height);
    gfloat *picture = band->picture + y * stride;

#pragma omp simd
    for (gint x = 0; x < width; x++)
      picture[x] -= gcv_wave_filter (GCV_WAVE_NONE, band->blurred + y * stride + x, stride) * gain;
    GCV_UNROLL
    for (gint wave = 0; wave < GCV_WAVES; wave++) {
      gfloat *out = band->waves + wave * band->plane_size + y * stride;

#pragma omp simd
      for (gint x = 0; x < width; x++)
        out[x] = gcv_wave_filter (wave, picture + x, 1);
    }
  }
}

GCV_INLINE void
band_filter_columns (const Band *band, gfloat *orientations, gint pyramid_size)
{
  const gint width = band->level->width;

  for (gint y = 0; y < band->rows; y++) {
    const gfloat gain = gcv_b9_border_gain (band->top + y, band->level->height) *
        gcv_orientation_fade (band->level, band->top + y, band->level->height);
    gfloat *out = orientations + (band->top + y) * width;

#pragma GCC ivdep
    for (gint x = 0; x < width; x++) {
      gfloat energy[GCV_DIRECTIONS];

      gcv_orientations (band->waves + y * band->stride + x, band->plane_size, band->stride, energy);
      GCV_UNROLL
      for (gint i = 0; i < GCV_DIRECTIONS; i++)
        out[i * pyramid_size + x] = energy[i] * (band->orientation_gains[x] * gain);
    }
  }
}

GCV_VECTORISED static void
derive_rows (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvPyramids *pyramids = job->pyramids;
  const GcvLevel *level = &pyramids->levels[job->level];

  for (gint top = begin; top < end; top += BAND_ROWS) {
    const Band band =
        band_new (level, top, MIN (BAND_ROWS, end - top), worker_scratch (job, worker));

    band_load (&band, gcv_pyramid_level (pyramids, GCV_PYRAMID_SMOOTH, job->level));
    band_filter_rows (&band);
    band_filter_columns (&band, gcv_pyramid_level (pyramids, GCV_PYRAMID_ORIENTATION, job->level),
        pyramids->pyramid_size);
  }
  for (gint y = begin; y < end; y++) {
    for (gint x = 0; x < level->width; x++)
      gcv_derive_motion (pyramids, job->history, job->level, x, y);
  }
}

void
gcv_itti_derive_cpu (
    GcvStream *stream, const GcvPyramids *pyramids, GcvMotionHistory history, gfloat *scratch)
{
  for (gint level = GCV_FIRST_LEVEL; level < GCV_LEVELS; level++) {
    Job job = { pyramids, scratch, .level = level, .history = history };

    gcv_parallel_for (pyramids->levels[level].height, BAND_ROWS, derive_rows, &job);
  }
}

/* @out has the centre's size, and @row is one more row of it. */
GCV_INLINE void
subtract_surround (const GcvPyramids *pyramids, gint pyramid, gint centre_level,
    gint surround_level, gfloat *restrict out, gfloat *restrict row)
{
  const GcvLevel centre = pyramids->levels[centre_level],
                 surround = pyramids->levels[surround_level];
  const gfloat *centres = gcv_pyramid_level (pyramids, pyramid, centre_level);
  const gfloat *surrounds = gcv_pyramid_level (pyramids, pyramid, surround_level);
  const gfloat sign = gcv_surround_sign (pyramid);
  gint enlarged = -1;

  for (gint y = 0; y < centre.height; y++) {
    const gint v = gcv_surround_index (y, centre.height, surround.height);

    for (gint x = 0; v != enlarged && x < centre.width; x++)
      row[x] = surrounds[v * surround.width + gcv_surround_index (x, centre.width, surround.width)];
    enlarged = v;
    for (gint x = 0; x < centre.width; x++)
      out[y * centre.width + x] = gcv_contrast (centres[y * centre.width + x], row[x], sign);
  }
}

GCV_VECTORISED static void
contrast_maps (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvMaps *maps = job->maps;

  for (gint index = begin; index < end; index++) {
    const gint centre = index / GCV_SURROUNDS % GCV_CENTRE_LEVELS, level = GCV_FIRST_LEVEL + centre;
    const GcvResize *resize = &job->pyramids->to_map[centre];
    gfloat *row = worker_scratch (job, worker), *contrast = row + resize->x.source_size;
    GcvRange range = { 0, 0 };

    subtract_surround (job->pyramids, index / GCV_MAPS_PER_PYRAMID, level,
        level + GCV_NEAREST_SURROUND + index % GCV_SURROUNDS, contrast, row);
    for (gint y = 0; y < maps->height; y++) {
      gfloat *out = gcv_map_at (maps, index) + y * maps->stride;

      gcv_rows_resize (&resize->y, y, contrast, resize->x.source_size, row);
      gcv_row_resize (&resize->x, row, out);
      for (gint x = 0; x < maps->width; x++)
        gcv_range_include (&range, out[x]);
    }
    maps->ranges[index] = range;
  }
}

void
gcv_itti_centre_surround_cpu (
    GcvStream *stream, const GcvPyramids *pyramids, const GcvMaps *maps, gfloat *scratch)
{
  Job job = { pyramids, scratch, .maps = maps };

  gcv_parallel_for (maps->count, GCV_MAPS_PER_PYRAMID, contrast_maps, &job);
}
