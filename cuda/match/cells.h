/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares a candidate with the pixels, in cells of the reference. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/match/ransac.h"

/* The reference is compared in about this many square cells, unless that makes them narrower than
 * so many of the frame's pixels. */
#define GCV_USUAL_CELLS 64
#define GCV_MIN_CELL_SIDE 20.0f
/* A cell has 8 by 8 samples, each the sum of 3 by 3 pixels. */
#define GCV_CELL_SIDE 8
#define GCV_CELL_SAMPLES (GCV_CELL_SIDE * GCV_CELL_SIDE)
#define GCV_SAMPLE_SIDE 3
#define GCV_SAMPLE_AREA (GCV_SAMPLE_SIDE * GCV_SAMPLE_SIDE)
/* A cell counts by its standard deviation, between these grey levels. */
#define GCV_CELL_MIN_CONTRAST 3.0f
#define GCV_CELL_FULL_CONTRAST 24.0f
#define GCV_CELL_MIN_CORRELATION 0.75f
/* Of the way from a cell's darkest to its lightest. */
#define GCV_STROKE_MIN_CHANGE 0.45f

/* From the reference to the frame. FALSE behind the camera. */
GCV_INLINE gboolean
gcv_model_project (const GcvModel *model, GcvPointPair *pair)
{
  const GcvPointPair n = gcv_model_normalise (model, *pair);
  const gfloat w = gcv_model_map (model, n, 2), unit = 1 / (w * model->scale);

  pair->x = fmaf (gcv_model_map (model, n, 0), unit, model->centre.x);
  pair->y = fmaf (gcv_model_map (model, n, 1), unit, model->centre.y);
  return w > 0;
}

/* Whether the frame's point of @pair lies within the outline of an instance. */
GCV_INLINE gboolean
gcv_instance_contains (const GcvInstanceSearch *search, const GcvModel *model, GcvPointPair pair)
{
  const GcvPointPair n = gcv_model_normalise (model, pair);
  const gfloat *m = model->m;
  const gfloat a = m[0] - n.x * m[6], b = m[1] - n.x * m[7], e = n.x * m[8] - m[2];
  const gfloat c = m[3] - n.y * m[6], d = m[4] - n.y * m[7], f = n.y * m[8] - m[5];
  const gfloat unit = 1 / ((a * d - b * c) * model->reference_scale);
  const gfloat x = fmaf (e * d - b * f, unit, model->centre.reference_x);
  const gfloat y = fmaf (a * f - e * c, unit, model->centre.reference_y);

  return x >= 0 && y >= 0 && x < (gfloat) search->reference.width &&
      y < (gfloat) search->reference.height;
}

/* The pixels may have been scaled since their features were found. */
GCV_INLINE gint
gcv_picture_read (const GcvPicture *picture, gfloat x, gfloat y)
{
  const GcvFrame *pixels = &picture->pixels;
  const gfloat width = (gfloat) pixels->width, height = (gfloat) pixels->height;

  x = gcv_clampf ((x + 0.5f) * (width / (gfloat) picture->width), 0, width - 1);
  y = gcv_clampf ((y + 0.5f) * (height / (gfloat) picture->height), 0, height - 1);
  return (gint) gcv_clampf (gcv_frame_grey (pixels, (gint) x, (gint) y), 0, 255);
}

/* The grey levels that make up each of a cell's samples. */
typedef struct
{
  guint8 reference[GCV_CELL_SAMPLES * GCV_SAMPLE_AREA], frame[GCV_CELL_SAMPLES * GCV_SAMPLE_AREA];
} GcvCellPixels;

/* For a block. The cell starts at @corner of the reference. */
GCV_INLINE void
gcv_cell_read (const GcvInstanceSearch *search, const GcvModel *model, const gfloat corner[2],
    const gfloat size[2], GcvCellPixels *pixels)
{
  const gfloat step = 1.0f / (GCV_CELL_SIDE * GCV_SAMPLE_SIDE);

  for (gint at = GCV_THREAD; at < GCV_CELL_SAMPLES * GCV_SAMPLE_AREA; at += GCV_BLOCK) {
    const gint i = at / GCV_SAMPLE_AREA, k = at % GCV_SAMPLE_AREA;
    const gint column = i % GCV_CELL_SIDE * GCV_SAMPLE_SIDE + k % GCV_SAMPLE_SIDE;
    const gint row = i / GCV_CELL_SIDE * GCV_SAMPLE_SIDE + k / GCV_SAMPLE_SIDE;
    GcvPointPair pair = { 0, 0, fmaf (((gfloat) column + 0.5f) * step, size[0], corner[0]),
      fmaf (((gfloat) row + 0.5f) * step, size[1], corner[1]) };

    gcv_model_project (model, &pair);
    pixels->reference[at] =
        (guint8) gcv_picture_read (&search->reference, pair.reference_x, pair.reference_y);
    pixels->frame[at] = (guint8) gcv_picture_read (&search->frame, pair.x, pair.y);
  }
  gcv_block_sync ();
}

typedef struct
{
  gint darkest, lightest;
  /* Of the pixels, and of the samples. */
  gfloat mean, variance, sample_variance;
  /* The steepness of its edges: their step within a sample, over the range. */
  gfloat sharpness;
} GcvCellTones;

GCV_INLINE gint
gcv_cell_sample (const guint8 *levels, gint index)
{
  gint sum = 0;

  for (gint k = 0; k < GCV_SAMPLE_AREA; k++)
    sum += levels[index * GCV_SAMPLE_AREA + k];
  return sum;
}

/* For a warp. */
GCV_INLINE GcvCellTones
gcv_cell_measure (const guint8 *levels)
{
  const gfloat area = GCV_SAMPLE_AREA, count = area * GCV_CELL_SAMPLES;
  gint sum = 0, squares = 0, sample_squares = 0, steps = 0, step_squares = 0;
  gint darkest = 255, lightest = 0;
  GcvCellTones tones;

  for (gint i = GCV_LANE; i < GCV_CELL_SAMPLES; i += GCV_LANES) {
    gint sample = 0, low = 255, high = 0;

    for (gint k = 0; k < GCV_SAMPLE_AREA; k++) {
      const gint level = levels[i * GCV_SAMPLE_AREA + k];

      sample += level;
      squares += level * level;
      low = MIN (low, level);
      high = MAX (high, level);
    }
    sum += sample;
    sample_squares += sample * sample;
    steps += high - low;
    step_squares += (high - low) * (high - low);
    darkest = MIN (darkest, low);
    lightest = MAX (lightest, high);
  }
  tones.darkest = (gint) gcv_lanes_min ((guint) darkest);
  tones.lightest = 255 - (gint) gcv_lanes_min ((guint) (255 - lightest));
  tones.mean = (gfloat) gcv_lanes_sum (sum) / count;
  tones.variance = (gfloat) gcv_lanes_sum (squares) / count - tones.mean * tones.mean;
  tones.sample_variance =
      (gfloat) gcv_lanes_sum (sample_squares) / (count * area) - tones.mean * tones.mean;
  tones.sharpness = (gfloat) gcv_lanes_sum (step_squares) /
      (gfloat) (gcv_lanes_sum (steps) * (tones.lightest - tones.darkest) + 1);
  return tones;
}

/* 1 if every pixel is at an extreme, and less otherwise (Bhatia and Davis). */
GCV_INLINE gfloat
gcv_tones_purity (const GcvCellTones *tones)
{
  return MAX (tones->variance, 0) /
      (((gfloat) tones->lightest - tones->mean) * (tones->mean - (gfloat) tones->darkest) + 1);
}

/* From 0 at the darkest to 1 at the lightest. */
GCV_INLINE gfloat
gcv_tones_place (const GcvCellTones *tones, gint sample)
{
  return (gfloat) (sample - GCV_SAMPLE_AREA * tones->darkest) /
      (gfloat) (GCV_SAMPLE_AREA * (tones->lightest - tones->darkest + 1));
}

/* For a warp. Sets the cell's weight, and what the frame looks like there. */
GCV_INLINE void
gcv_cell_compare (const GcvCellPixels *pixels, GcvCell *cell)
{
  const GcvCellTones there = gcv_cell_measure (pixels->reference);
  const GcvCellTones here = gcv_cell_measure (pixels->frame);
  gint products = 0, lighter = 0, darker = 0;

  for (gint i = GCV_LANE; i < GCV_CELL_SAMPLES; i += GCV_LANES) {
    const gint expected = gcv_cell_sample (pixels->reference, i);
    const gint seen = gcv_cell_sample (pixels->frame, i);
    const gfloat change = gcv_tones_place (&here, seen) - gcv_tones_place (&there, expected);

    products += expected * seen;
    lighter += change > GCV_STROKE_MIN_CHANGE;
    darker += change < -GCV_STROKE_MIN_CHANGE;
  }
  lighter = gcv_lanes_sum (lighter);
  darker = gcv_lanes_sum (darker);

  const gfloat contrast = sqrtf (MAX (there.sample_variance, 0));
  const gfloat covariance =
      (gfloat) gcv_lanes_sum (products) / (GCV_SAMPLE_AREA * GCV_SAMPLE_AREA * GCV_CELL_SAMPLES) -
      there.mean * here.mean;
  const gfloat noise = 1.0f / GCV_SAMPLE_AREA;
  cell->weight =
      contrast < GCV_CELL_MIN_CONTRAST ? 0 : (gint) MIN (contrast, GCV_CELL_FULL_CONTRAST);
  cell->agrees = covariance >
      GCV_CELL_MIN_CORRELATION * contrast * sqrtf (MAX (here.sample_variance, 0) + noise);
  cell->other_strokes = lighter > 0 && darker > 0 && gcv_tones_purity (&there) > 0.4f;
  cell->look.darkest = here.darkest;
  cell->look.lightest = here.lightest;
  cell->look.mean = (gint) (here.mean + 0.5f);
  cell->look.purity = (gint) (255 * gcv_tones_purity (&here));
  cell->look.sharpness = (gint) (255 * here.sharpness);
}

/* For a warp. Counts the matches near @centre that miss the model by a part of the cell's @side, as
 * those on a bottle or a shirt do. */
GCV_INLINE gint
gcv_cell_count_near_misses (
    const GcvInstanceSearch *search, const GcvModel *model, GcvPointPair centre, gfloat side)
{
  const gint count = *search->match_count;
  const gfloat side_in_frame = side * model->reference_scale / model->scale;
  const gfloat reach = 0.75f * side;
  gint misses = 0;

  for (gint row = GCV_LANE; row < count; row += GCV_LANES) {
    const GcvPointPair pair = search->pairs[row];
    const gfloat x = pair.reference_x - centre.reference_x;
    const gfloat y = pair.reference_y - centre.reference_y;

    if (x * x + y * y < reach * reach) {
      const GcvResidual residual = gcv_model_residual (model, search->ransac.kind, pair);

      misses += gcv_residual_is_within (residual, 0.75f * side_in_frame) &&
          !gcv_residual_is_within (residual, 0.075f * side_in_frame);
    }
  }
  return gcv_lanes_sum (misses);
}

/* For a block, which shares @pixels. Without any, every cell agrees. */
GCV_INLINE void
gcv_instances_verify (const GcvInstanceSearch *search, gint index, GcvCellPixels *pixels)
{
  const GcvCandidate *candidate = search->ransac.candidate;

  if (gcv_ransac_has_too_few_matches (&search->ransac, *search->ransac.count) || !candidate->fits)
    return;

  const GcvModel model = candidate->model;
  const gfloat width = (gfloat) search->reference.width, height = (gfloat) search->reference.height;
  const gfloat side = MAX (sqrtf (width * height / GCV_USUAL_CELLS),
      GCV_MIN_CELL_SIDE * model.scale / model.reference_scale);
  const gint rows = (gint) gcv_clampf (height / side + 0.5f, 1, GCV_MAX_CELLS);
  const gint columns = MIN ((gint) MAX (width / side + 0.5f, 1), GCV_MAX_CELLS / rows);
  const gint row = index / columns, column = index % columns;
  const gfloat size[2] = { width / (gfloat) columns, height / (gfloat) rows };
  const gfloat corner[2] = { (gfloat) column * size[0] - 0.5f, (gfloat) row * size[1] - 0.5f };
  GcvPointPair centre = { 0, 0, corner[0] + size[0] / 2, corner[1] + size[1] / 2 };
  GcvCell cell = { column, row, row < rows, FALSE, FALSE, TRUE, FALSE, 0, { 0, 0, 0, 0, 0 } };
  const gboolean compares = row < rows && search->frame.pixels.width;

  if (compares)
    gcv_cell_read (search, &model, corner, size, pixels);
  if (GCV_THREAD >= GCV_LANES)
    return;
  if (compares)
    gcv_cell_compare (pixels, &cell);
  if (cell.weight > 0 && !cell.agrees)
    cell.near_misses = gcv_cell_count_near_misses (search, &model, centre, side);
  cell.in_frame = gcv_model_project (&model, &centre) && centre.x >= 0 && centre.y >= 0 &&
      centre.x < (gfloat) search->frame.width && centre.y < (gfloat) search->frame.height;
  for (gint i = 0; i < search->found->count; i++)
    cell.taken |= gcv_instance_contains (search, &search->found->models[i], centre);
  if (GCV_LANE == 0)
    search->cells[index] = cell;
}
