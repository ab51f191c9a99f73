/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What surrounds a round of RANSAC: the pool of matches that it draws from, the comparison of its
 * model with the pixels, and the list of instances that were found. */
#pragma once

#include "cuda/image/pixel.h"
#include "cuda/match/ransac.h"
#include "cuda/match/scene.h"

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
/* Whatever the minimum, a further copy needs this, so that none is found twice. */
#define GCV_MIN_OWN_COVERAGE 0.2f
/* With this many inliers, the parts of the reference that are outside the frame are not missed. */
#define GCV_CLOSE_UP_INLIERS 100

GCV_INLINE void
gcv_pool_write (const GcvRansac *ransac, gint row, GcvPose pose)
{
  ransac->pairs[row] = pose.pair;
  if (ransac->poses)
    ransac->poses[row] = pose;
}

/* For a block. Starts the first round. */
GCV_INLINE void
gcv_instances_gather (const GcvInstanceSearch *search)
{
  const gint count = *search->match_count;
  gint kept = 0;

  for (gint first = 0; first < count; first += GCV_BLOCK) {
    const gint row = MIN (first + GCV_THREAD, count - 1);
    const GcvPose bare = { search->pairs[row], 0, 0, 0 };
    const GcvPose pose = search->poses ? search->poses[search->matches[row].index] : bare;
    const gboolean keep = first + GCV_THREAD < count &&
        !gcv_scene_is_fixed_to_screen (&search->scene, pose.pair, search->ransac.threshold);
    const gint place = gcv_block_scan (keep, &kept);

    if (keep)
      gcv_pool_write (&search->ransac, place, pose);
  }
  if (GCV_THREAD == 0) {
    *search->ransac.count = kept;
    search->found->count = search->found->inliers = 0;
  }
}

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

/* For a warp. Sets the cell's weight, and whether the frame looks like it. */
GCV_INLINE void
gcv_cell_compare (const GcvCellPixels *pixels, GcvCell *cell)
{
  const gint area = GCV_SAMPLE_AREA;
  gint sums[6] = { 0, 0, 0, 0, 0, 0 };
  guint darkest = 255, least_dark = 255;
  gfloat means[6];

  for (gint i = GCV_LANE; i < GCV_CELL_SAMPLES; i += GCV_LANES) {
    gint there = 0, here = 0;

    for (gint k = 0; k < area; k++) {
      const gint level = pixels->frame[i * area + k];

      there += pixels->reference[i * area + k];
      here += level;
      sums[5] += level * level;
      darkest = MIN (darkest, (guint) level);
      least_dark = MIN (least_dark, 255u - level);
    }
    sums[0] += there;
    sums[1] += here;
    sums[2] += there * there;
    sums[3] += here * here;
    sums[4] += there * here;
  }
  GCV_UNROLL
  for (gint k = 0; k < 6; k++)
    means[k] = (gfloat) gcv_lanes_sum (sums[k]) * (1.0f / GCV_CELL_SAMPLES);

  const gfloat there = sqrtf (MAX (means[2] - means[0] * means[0], 0));
  const gfloat here = sqrtf (MAX (means[3] - means[1] * means[1], 0) + (gfloat) area);
  const gfloat contrast = there / (gfloat) area;
  cell->weight =
      contrast < GCV_CELL_MIN_CONTRAST ? 0 : (gint) MIN (contrast, GCV_CELL_FULL_CONTRAST);
  cell->darkest = (gint) gcv_lanes_min (darkest);
  cell->lightest = 255 - (gint) gcv_lanes_min (least_dark);
  cell->agrees = means[4] - means[0] * means[1] > GCV_CELL_MIN_CORRELATION * there * here;

  /* The variance reaches this product only if every pixel is at an extreme (Bhatia and Davis). */
  const gfloat mean = means[1] / (gfloat) area, variance = means[5] / (gfloat) area - mean * mean;
  cell->two_tone =
      variance > 0.6f * ((gfloat) cell->lightest - mean) * (mean - (gfloat) cell->darkest);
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
  GcvCell cell = { row < rows, FALSE, FALSE, TRUE, 0, 0, FALSE };
  const gboolean compares = row < rows && search->frame.pixels.width;

  if (compares)
    gcv_cell_read (search, &model, corner, size, pixels);
  if (GCV_THREAD >= GCV_LANES)
    return;
  if (compares)
    gcv_cell_compare (pixels, &cell);
  cell.in_frame = gcv_model_project (&model, &centre) && centre.x >= 0 && centre.y >= 0 &&
      centre.x < (gfloat) search->frame.width && centre.y < (gfloat) search->frame.height;
  for (gint i = 0; i < search->found->count; i++)
    cell.taken |= gcv_instance_contains (search, &search->found->models[i], centre);
  if (GCV_LANE == 0)
    search->cells[index] = cell;
}

/* For a warp. The weight of the cells that show something else in the same ink on the same paper,
 * as other words in the reference's type do. What hides an object seldom has its tones. Bare paper
 * counts for a quarter, as it may well be a cover. */
GCV_INLINE gint
gcv_instances_weigh_lookalikes (const GcvInstanceSearch *search, gint darkest, gint lightest)
{
  const gint margin = (lightest - darkest) / 8;
  gint weight = 0;

  for (gint i = GCV_LANE; i < GCV_MAX_CELLS; i += GCV_LANES) {
    const GcvCell cell = search->cells[i];

    const gboolean dark = abs (cell.darkest - darkest) < margin;
    const gboolean light = abs (cell.lightest - lightest) < margin;

    if (!cell.in_frame || cell.taken || cell.agrees)
      continue;
    if (dark && light && cell.two_tone)
      weight += cell.weight;
    else if ((dark || light) && cell.lightest - cell.darkest < margin)
      weight += cell.weight / 4;
  }
  return gcv_lanes_sum (weight);
}

/* For a warp. */
GCV_INLINE gboolean
gcv_instances_is_covered (const GcvInstanceSearch *search, gint evidence)
{
  gint all = 0, agreeing = 0, darkest = 0, lightest = 0;

  for (gint i = GCV_LANE; i < GCV_MAX_CELLS; i += GCV_LANES) {
    const GcvCell cell = search->cells[i];
    const gint weight = cell.in_frame && !cell.taken && cell.agrees ? cell.weight : 0;

    all += cell.in_frame || evidence < GCV_CLOSE_UP_INLIERS ? cell.weight : 0;
    agreeing += weight;
    darkest += weight * cell.darkest;
    lightest += weight * cell.lightest;
  }
  agreeing = gcv_lanes_sum (agreeing);

  const gint lookalikes = gcv_instances_weigh_lookalikes (search,
      gcv_lanes_sum (darkest) / MAX (agreeing, 1), gcv_lanes_sum (lightest) / MAX (agreeing, 1));
  const gfloat share = MAX (search->min_coverage, search->found->count ? GCV_MIN_OWN_COVERAGE : 0);
  return (gfloat) (agreeing - lookalikes) >= share * (gfloat) gcv_lanes_sum (all);
}

/* For a block. Takes out of the pool what @model explains, or misses narrowly. Returns the rest. */
GCV_INLINE gint
gcv_pool_remove (const GcvRansac *ransac, const GcvModel *model, gint count)
{
  gint kept = 0;

  for (gint first = 0; first < count; first += GCV_BLOCK) {
    const gint row = MIN (first + GCV_THREAD, count - 1);
    const GcvPose bare = { ransac->pairs[row], 0, 0, 0 };
    const GcvPose pose = ransac->poses ? ransac->poses[row] : bare;
    const gboolean keep = first + GCV_THREAD < count &&
        !gcv_residual_is_within (
            gcv_model_residual (model, ransac->kind, pose.pair), 2 * ransac->threshold);
    const gint place = gcv_block_scan (keep, &kept);

    if (keep)
      gcv_pool_write (ransac, place, pose);
  }
  return kept;
}

/* For a block. Flags the matches that fit instance @number and no earlier one, and counts them. */
GCV_INLINE gint
gcv_instances_flag (const GcvInstanceSearch *search, const GcvModel *model, gint number)
{
  const gint count = *search->match_count;
  gint inliers = 0;

  for (gint row = GCV_THREAD; row < count; row += GCV_BLOCK) {
    const GcvResidual residual =
        gcv_model_residual (model, search->ransac.kind, search->pairs[row]);

    if (gcv_residual_is_within (residual, search->ransac.threshold) &&
        !search->matches[row].inlier) {
      search->matches[row].inlier = number;
      inliers++;
    }
  }
  return gcv_block_sum (inliers);
}

/* For a block. Ends a round, and leaves the pool for the next: empty if there is to be none. */
GCV_INLINE void
gcv_instances_accept (const GcvInstanceSearch *search, gboolean last_round)
{
  const GcvRansac *ransac = &search->ransac;
  const GcvCandidate candidate = *ransac->candidate;
  const gint count = *ransac->count, earlier = search->found->count;

  if (gcv_ransac_has_too_few_matches (ransac, count))
    return;

  const gboolean found =
      candidate.fits && (!search->cells || gcv_instances_is_covered (search, candidate.evidence));
  const gint inliers = found ? gcv_instances_flag (search, &candidate.model, earlier + 1) : 0;
  const gboolean more = !last_round && candidate.fits && earlier + found < search->max_instances;
  const gint left = more ? gcv_pool_remove (ransac, &candidate.model, count) : 0;

  gcv_block_sync ();
  if (GCV_THREAD != 0)
    return;
  *ransac->count = left;
  if (found) {
    search->fit->found.models[earlier] = search->found->models[earlier] = candidate.model;
    search->fit->found.count = search->found->count = earlier + 1;
    search->fit->found.inliers = search->found->inliers += inliers;
  }
}
