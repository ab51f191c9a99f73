/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion and cuts, from one level's patches.
 *
 * RANSAC picks the similarity that most of the frame's area agrees with, and reweighted least
 * squares makes an affine map of it. A patch with a little detail counts as much as one with a lot,
 * and so nearly does a region with few such patches, so that sharp text or a patterned coat does
 * not outvote a soft scene. */
#pragma once

#include "cuda/motion/shift.h"

#define GCV_CAMERA_SAMPLES 1024
/* The frame is 4 by 2 regions, which take turns to give a sample. */
#define GCV_CAMERA_REGIONS 8
#define GCV_REGION_SAMPLES (GCV_CAMERA_SAMPLES / GCV_CAMERA_REGIONS)
#define GCV_CAMERA_HYPOTHESES 64
/* Hypotheses are scored on every so many samples. */
#define GCV_CAMERA_SCORING_STEP 3
#define GCV_CAMERA_ROUNDS 4
/* Sums are in fixed point, so that their order does not matter. */
#define GCV_CAMERA_UNIT 65536.0f

typedef struct __attribute__ ((aligned (16)))
{
  /* From the frame's middle, in radii. */
  GcvVector place;
  GcvVector flow;
  gfloat weight;
} GcvCameraSample;

/* The normal equations: the weighted sums of 1, x, y, xx, xy, yy, and of each part of the residual
 * times 1, x, y. The last is that of the squared residual. */
#define GCV_CAMERA_SUMS 13

/* How far flow may be from the camera's, and still count half: a pixel in 640. */
GCV_INLINE gfloat
gcv_camera_tolerance (const GcvMotionWork *work)
{
  return MAX (work->radius / 320, 0.5f);
}

/* In its least certain direction, roughly. */
GCV_INLINE gfloat
gcv_patch_certainty (const GcvPatch *patch)
{
  return MAX (patch->xx * patch->yy - patch->xy * patch->xy, 0) / (patch->xx + patch->yy + 1e-3f);
}

/* In radii from the frame's middle. */
GCV_INLINE GcvVector
gcv_patch_place (const GcvMotionWork *work, GcvVector centre, gint level)
{
  const gfloat scale = (gfloat) (1 << level), inverse = 1 / work->radius;

  return gcv_vector (((centre.x + 0.5f) * scale - 0.5f - work->middle.x) * inverse,
      ((centre.y + 0.5f) * scale - 0.5f - work->middle.y) * inverse);
}

/* From 0 to 1. Text that is fixed to the screen has a high contrast and stands still, yet does not
 * quite match, because the scene moves behind it. */
GCV_INLINE gfloat
gcv_patch_likeness_to_text (const GcvPatch *patch)
{
  const gfloat variance = patch->contrast * patch->contrast;
  const gfloat evidence = MIN (0.001f * variance * variance * patch->mismatch, 30);

  return evidence / (evidence + 1 + 70 * gcv_vector_distance2 (patch->flow, gcv_vector (0, 0)));
}

/* A region's samples form a Fibonacci lattice. */
GCV_INLINE GcvCameraSample
gcv_camera_sample (const GcvMotionWork *work, const GcvPatchGrid *grid, gint index)
{
  const gint region = index % GCV_CAMERA_REGIONS, step = index / GCV_CAMERA_REGIONS;
  const gint x = region % 4 * GCV_REGION_SAMPLES + step;
  const gint y = region / 4 * GCV_REGION_SAMPLES + 79 * step % GCV_REGION_SAMPLES;
  const GcvPatch patch = *gcv_patch_at (grid, x * grid->columns / (4 * GCV_REGION_SAMPLES),
      y * grid->rows / (2 * GCV_REGION_SAMPLES));
  const gfloat scale = (gfloat) (1 << grid->level);
  const gfloat certainty = gcv_patch_certainty (&patch);
  const GcvCameraSample sample = { gcv_patch_place (work, patch.centre, grid->level),
    gcv_vector (patch.flow.x * scale, patch.flow.y * scale),
    certainty / (certainty + 1) * gcv_clampf (1.5f - 5 * patch.mismatch, 0, 1) *
        (1 - 0.95f * gcv_patch_likeness_to_text (&patch)) };

  return sample;
}

GCV_INLINE GcvVector
gcv_affine_flow_at (const GcvAffineFlow *affine, GcvVector place)
{
  return gcv_vector (
      fmaf (affine->across.x, place.x, fmaf (affine->down.x, place.y, affine->middle.x)),
      fmaf (affine->across.y, place.x, fmaf (affine->down.y, place.y, affine->middle.y)));
}

/* The first is no motion. The others pass through two samples, each the surer of a random two. */
GCV_INLINE GcvAffineFlow
gcv_camera_hypothesis (const GcvCameraSample *samples, gint index)
{
  GcvAffineFlow affine = { { 0, 0 }, { 0, 0 }, { 0, 0 } };
  const GcvCameraSample *pair[2];
  guint32 random = (guint32) index * 0x9e3779b9u;

  if (index == 0)
    return affine;
  GCV_UNROLL
  for (gint i = 0; i < 2; i++) {
    random = (random ^ random >> 15) * 0x2c1b3c6du;
    const GcvCameraSample *first = &samples[(random >> 16) * GCV_CAMERA_SAMPLES >> 16];
    const GcvCameraSample *second = &samples[(random & 0xffff) * GCV_CAMERA_SAMPLES >> 16];

    pair[i] = first->weight >= second->weight ? first : second;
  }

  const gfloat x = pair[1]->place.x - pair[0]->place.x, y = pair[1]->place.y - pair[0]->place.y;
  const gfloat u = pair[1]->flow.x - pair[0]->flow.x, v = pair[1]->flow.y - pair[0]->flow.y;
  if (x * x + y * y > 0.1f) {
    const gfloat inverse = 1 / (x * x + y * y);

    affine.across = gcv_vector ((u * x + v * y) * inverse, (v * x - u * y) * inverse);
    affine.down = gcv_vector (-affine.across.y, affine.across.x);
  }

  const GcvVector turned = gcv_affine_flow_at (&affine, pair[0]->place);
  affine.middle = gcv_vector (pair[0]->flow.x - turned.x, pair[0]->flow.y - turned.y);
  return affine;
}

/* From 0 to 65535, by the share of the region's detail that is within two tolerances of @affine. */
GCV_INLINE guint
gcv_camera_vote (const GcvMotionWork *work, const GcvAffineFlow *affine,
    const GcvCameraSample *samples, gint region)
{
  const gfloat reach = 2 * gcv_camera_tolerance (work), sharpness = 1 / (reach * reach);
  gfloat agreed = 0, total = 0.25f * GCV_REGION_SAMPLES / GCV_CAMERA_SCORING_STEP;

  for (gint i = 0; i < GCV_REGION_SAMPLES; i += GCV_CAMERA_SCORING_STEP) {
    const GcvCameraSample *sample = &samples[i * GCV_CAMERA_REGIONS + region];
    const gfloat error =
        gcv_vector_distance2 (sample->flow, gcv_affine_flow_at (affine, sample->place));

    agreed = fmaf (sample->weight, gcv_clampf (fmaf (-error, sharpness, 1), 0, 1), agreed);
    total += sample->weight;
  }
  return (guint) (65535 * agreed / total);
}

/* The highest wins, and of equals the first. */
GCV_INLINE guint
gcv_camera_key (guint votes, gint hypothesis)
{
  return votes * GCV_CAMERA_HYPOTHESES + GCV_CAMERA_HYPOTHESES - 1 - hypothesis;
}

GCV_INLINE gint
gcv_camera_winner (guint key)
{
  return GCV_CAMERA_HYPOTHESES - 1 - (gint) (key % GCV_CAMERA_HYPOTHESES);
}

/* Cauchy's weights, which blend near and far things smoothly, tapered to nothing. A sample that
 * is nearer to standing still than to @affine counts less, or text would drag on a slow camera. */
GCV_INLINE void
gcv_camera_add (const GcvMotionWork *work, const GcvAffineFlow *affine,
    const GcvCameraSample *sample, gint sums[GCV_CAMERA_SUMS])
{
  const GcvVector expected = gcv_affine_flow_at (affine, sample->place);
  const gfloat inverse = 1 / gcv_camera_tolerance (work);
  const gfloat u = (sample->flow.x - expected.x) * inverse;
  const gfloat v = (sample->flow.y - expected.y) * inverse;
  const gfloat error = u * u + v * v, x = sample->place.x, y = sample->place.y;
  const gfloat motion =
      fmaf (gcv_vector_distance2 (sample->flow, gcv_vector (0, 0)), inverse * inverse, 0.05f);
  const gfloat weight = GCV_CAMERA_UNIT * sample->weight * gcv_clampf (1 - 0.04f * error, 0, 1) *
      motion / ((1 + error) * fmaf (0.5f, error, motion));
  const gfloat terms[GCV_CAMERA_SUMS] = { 1, x, y, x * x, x * y, y * y, u, u * x, u * y, v, v * x,
    v * y, error };

  GCV_UNROLL
  for (gint i = 0; i < GCV_CAMERA_SUMS; i++)
    sums[i] += (gint) (weight * terms[i]);
}

GCV_INLINE GcvAffineFlow
gcv_camera_refine (const GcvMotionWork *work, GcvAffineFlow affine, const gint *sums)
{
  /* Samples that lie along a line leave the slope across it as it is. */
  const gfloat total = (gfloat) sums[0] + 1, damping = 0.002f * total;
  const gfloat x = (gfloat) sums[1] / total, y = (gfloat) sums[2] / total;
  const gfloat xx = (gfloat) sums[3] - x * (gfloat) sums[1] + damping;
  const gfloat xy = (gfloat) sums[4] - x * (gfloat) sums[2];
  const gfloat yy = (gfloat) sums[5] - y * (gfloat) sums[2] + damping;
  const gfloat scale = gcv_camera_tolerance (work), u = (gfloat) sums[6], v = (gfloat) sums[9];
  const GcvVector of_u =
      gcv_solve2 (xx, xy, yy, (gfloat) sums[7] - x * u, (gfloat) sums[8] - y * u);
  const GcvVector of_v =
      gcv_solve2 (xx, xy, yy, (gfloat) sums[10] - x * v, (gfloat) sums[11] - y * v);

  affine.middle.x += scale * (u / total - of_u.x * x - of_u.y * y);
  affine.middle.y += scale * (v / total - of_v.x * x - of_v.y * y);
  affine.across = gcv_vector (affine.across.x + scale * of_u.x, affine.across.y + scale * of_v.x);
  affine.down = gcv_vector (affine.down.x + scale * of_u.y, affine.down.y + scale * of_v.y);
  return affine;
}

GCV_INLINE void
gcv_camera_store_map (GcvCamera *camera, const gfloat map[2][3], gboolean found)
{
  GCV_UNROLL
  for (gint i = 0; i < 6; i++)
    camera->map[i / 3][i % 3] = found ? map[i / 3][i % 3] : (gfloat) (i % 4 == 0);
  camera->found = found;
}

GCV_INLINE void
gcv_camera_publish (const GcvMotionWork *work, const GcvAffineFlow *affine, const gint *sums)
{
  const GcvAffineFlow none = { { 0, 0 }, { 0, 0 }, { 0, 0 } };
  /* The flow gives the map from this frame to the last, which is inverted. */
  const gfloat a = 1 - affine->across.x / work->radius, b = -affine->down.x / work->radius;
  const gfloat c = -affine->across.y / work->radius, d = 1 - affine->down.y / work->radius;
  const gfloat area = a * d - b * c;
  const gfloat x = work->middle.x - affine->middle.x, y = work->middle.y - affine->middle.y;
  const gfloat map[2][3] = { { d / area, -b / area, work->middle.x - (d * x - b * y) / area },
    { -c / area, a / area, work->middle.y - (a * y - c * x) / area } };
  const gfloat support = (gfloat) sums[0];
  const gfloat misfit = (gfloat) sums[GCV_CAMERA_SUMS - 1] / (support + 1);
  const gboolean found =
      support > 0.02f * GCV_CAMERA_UNIT * GCV_CAMERA_SAMPLES && area > 0.5f && area < 2;

  work->state->affine = found ? *affine : none;
  work->state->rigidity = found ? 1 / (1 + 200 * misfit * misfit) : 0;
  gcv_camera_store_map (&work->state->camera, map, found);
  gcv_camera_store_map (work->report, map, found);
}

/* In 16ths of a grey level. More contrast than this adds no weight. */
#define GCV_CUT_FULL_CONTRAST (24 * 16)

/* In pixels of the level that cuts are found on. */
#define GCV_CUT_STILL_SPEED 1.0f
#define GCV_CUT_FAST_SPEED 8.0f

/* Of the patches' weights. */
typedef struct
{
  gint all;
  /* As far as the last frame lacks them. */
  gint changed;
  /* Those, and all that do not stand still; those, and all that move fast. */
  gint moved, active;
  /* Of those that moved, as far as the flow does not follow them. */
  gint lost;
} GcvCutSums;

/* A chance match is told by its flow, which differs from its neighbours'. */
GCV_INLINE void
gcv_cut_add (const GcvPatchGrid *grid, gint index, GcvCutSums *sums)
{
  const GcvPatch *patch = &grid->patches[index];
  const gint column = index % grid->columns, row = index / grid->columns;
  const gint across = column + 1 < grid->columns ? 1 : -MIN (column, 1);
  const gint down = (row + 1 < grid->rows ? 1 : -MIN (row, 1)) * grid->columns;
  const gfloat roughness = gcv_vector_distance2 (patch->flow, patch[across].flow) +
      gcv_vector_distance2 (patch->flow, patch[down].flow);
  const gfloat weight = gcv_clampf (16 * (patch->contrast - 2), 0, GCV_CUT_FULL_CONTRAST);
  const gfloat change =
      gcv_clampf (4 * patch->mismatch - 0.4f + MIN (0.125f * roughness, 0.75f), 0, 1);
  const gfloat u = patch->flow.x, v = patch->flow.y, speed = sqrtf (u * u + v * v);
  /* A patch on the edge of a bar may slide along it. */
  const gboolean still = speed < GCV_CUT_STILL_SPEED ||
      u * (patch->xx * u + 2 * patch->xy * v) + patch->yy * v * v < 0.1f * (patch->xx + patch->yy);

  sums->all += (gint) weight;
  sums->changed += (gint) (weight * change);
  sums->moved += (gint) (still ? weight * change : weight);
  /* In a soft picture every patch finds some match, so roughness counts more here. */
  sums->lost += (gint) (weight * (still ? change : gcv_clampf (0.25f * roughness, change, 1)));
  sums->active += (gint) (weight * gcv_clampf (2 * speed / GCV_CUT_FAST_SPEED - 1, change, 1));
}

/* A cut changes nearly all of the detail, or most of what does not stand still, as a backdrop, bars
 * and captions do. Water, smoke and the scene behind a racer change a part of every frame, so the
 * second kind must also come suddenly. A small thing on a plain ground makes no cut. */
GCV_INLINE void
gcv_cut_publish (const GcvMotionWork *work, GcvCutSums sums, gint count, gfloat last_activity)
{
  const gfloat all = MAX ((gfloat) sums.all, 0.2f * GCV_CUT_FULL_CONTRAST * (gfloat) count);
  const gfloat change = (gfloat) sums.changed / all;

  work->state->shift_key = 0;
  work->report->change = work->state->camera.change = change;
  work->report->activity = work->state->camera.activity = (gfloat) sums.active / all;
  work->report->cut = work->state->camera.cut = change > 0.85f ||
      (change > 0.35f + last_activity && (gfloat) sums.lost > 0.81f * (gfloat) sums.moved);
}
