/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frames of a live stream to leave out when the analysis cannot keep up.
 *
 * QoS events alone drop the frames that are late already. The next one is then nearly late, is
 * analysed, and reaches the sink too late, so that a small overload loses almost every frame. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct
{
  /* Under the element's object lock: the pipeline's latency, and whether a sink sends QoS events.
   */
  GstClockTime latency;
  gboolean is_wanted;

  /* The last frame's running time, when it came, and whether it was left out. */
  GstClockTime frame_time, arrival;
  gboolean skipped;
  /* The age of a frame that has not had to wait. */
  GstClockTimeDiff least_age;
  /* How long the analysis has lately taken. */
  GstClockTimeDiff cost;
} GstCudaVisionDeadline;

void gst_cuda_vision_deadline_reset (GstCudaVisionDeadline *self);
/* For each event that comes from downstream. */
void gst_cuda_vision_deadline_see_event (
    GstCudaVisionDeadline *self, GstElement *element, GstEvent *event);
/* Whether the frame would be finished too late, while a newer one is waiting. */
gboolean gst_cuda_vision_deadline_skips (
    GstCudaVisionDeadline *self, GstElement *element, GstClockTime running_time);
/* The frame that was last asked about has been analysed. */
void gst_cuda_vision_deadline_finish (GstCudaVisionDeadline *self, GstElement *element);

G_END_DECLS
