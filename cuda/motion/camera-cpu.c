/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/camera.h"
#include "cuda/motion/stages.h"

GCV_VECTORISED void
gcv_motion_fit_camera_cpu (GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid)
{
  GcvCameraSample samples[GCV_CAMERA_SAMPLES];
  gint sums[GCV_CAMERA_SUMS];
  guint best = 0;

  for (gint i = 0; i < GCV_CAMERA_SAMPLES; i++)
    samples[i] = gcv_camera_sample (work, grid, i);
  for (gint index = 0; index < GCV_CAMERA_HYPOTHESES; index++) {
    const GcvAffineFlow hypothesis = gcv_camera_hypothesis (samples, index);
    guint votes = 0;

    for (gint region = 0; region < GCV_CAMERA_REGIONS; region++)
      votes += gcv_camera_vote (work, &hypothesis, samples, region);
    best = MAX (best, gcv_camera_key (votes, index));
  }

  GcvAffineFlow affine = gcv_camera_hypothesis (samples, gcv_camera_winner (best));
  for (gint round = 0; round < GCV_CAMERA_ROUNDS; round++) {
    memset (sums, 0, sizeof sums);
    for (gint i = 0; i < GCV_CAMERA_SAMPLES; i++)
      gcv_camera_add (work, &affine, &samples[i], sums);
    affine = gcv_camera_refine (work, affine, sums);
  }
  gcv_camera_publish (work, &affine, sums);
}

void
gcv_motion_detect_cut_cpu (
    GcvStream *stream, const GcvMotionWork *work, const GcvPatchGrid *grid, gfloat last_activity)
{
  const gint count = grid->columns * grid->rows;
  GcvCutSums sums = { 0 };

  for (gint i = 0; i < count; i++)
    gcv_cut_add (grid, i, &sums);
  gcv_cut_publish (work, sums, count, last_activity);
}
