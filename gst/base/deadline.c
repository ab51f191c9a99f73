/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/deadline.h"

/* Estimates rise at once, and fall over about so many frames. */
#define MEMORY 8

void
gst_cuda_vision_deadline_reset (GstCudaVisionDeadline *self)
{
  *self = (GstCudaVisionDeadline){ .latency = GST_CLOCK_TIME_NONE, .arrival = GST_CLOCK_TIME_NONE };
}

void
gst_cuda_vision_deadline_see_event (
    GstCudaVisionDeadline *self, GstElement *element, GstEvent *event)
{
  GST_OBJECT_LOCK (element);
  if (GST_EVENT_TYPE (event) == GST_EVENT_LATENCY)
    gst_event_parse_latency (event, &self->latency);
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    self->is_wanted = TRUE;
  GST_OBJECT_UNLOCK (element);
}

gboolean
gst_cuda_vision_deadline_skips (
    GstCudaVisionDeadline *self, GstElement *element, GstClockTime running_time)
{
  GST_OBJECT_LOCK (element);
  const GstClockTime latency = self->is_wanted ? self->latency : GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK (element);

  const GstClockTime before = self->arrival;
  self->arrival = GST_CLOCK_TIME_IS_VALID (latency) && GST_CLOCK_TIME_IS_VALID (running_time)
      ? gst_element_get_current_running_time (element)
      : GST_CLOCK_TIME_NONE;
  if (!GST_CLOCK_TIME_IS_VALID (self->arrival))
    return FALSE;

  const GstClockTimeDiff age = GST_CLOCK_DIFF (running_time, self->arrival);
  const GstClockTimeDiff interval = GST_CLOCK_DIFF (self->frame_time, running_time);
  /* A frame that was waiting follows a skipped one at once. If not, the source itself is later. */
  const gboolean is_newest = !GST_CLOCK_TIME_IS_VALID (before) || interval <= 0 ||
      (self->skipped && GST_CLOCK_DIFF (before, self->arrival) > interval / 2);

  self->least_age = is_newest && self->skipped ? age : MIN (self->least_age, age);
  /* In overload, that may have been the age of a frame that had waited too. */
  if (!is_newest && !self->skipped && self->cost > interval)
    self->least_age -= interval / MEMORY;
  self->frame_time = running_time;
  self->skipped = !is_newest && age - self->least_age >= interval &&
      age + self->cost > (GstClockTimeDiff) latency;
  return self->skipped;
}

void
gst_cuda_vision_deadline_finish (GstCudaVisionDeadline *self, GstElement *element)
{
  if (!GST_CLOCK_TIME_IS_VALID (self->arrival))
    return;

  const GstClockTime now = gst_element_get_current_running_time (element);
  if (GST_CLOCK_TIME_IS_VALID (now))
    self->cost = MAX (GST_CLOCK_DIFF (self->arrival, now), self->cost - self->cost / MEMORY);
}
