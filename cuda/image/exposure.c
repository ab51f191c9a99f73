/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/exposure.h"

#include "cuda/image/stages.h"

#define METER_BRANCH (GCV_BRANCHES - 1)
/* The levels stay until they are out by the first, on a scale of 0..255, and then glide until they
 * are within the second. */
#define DEAD_BAND 32
#define SETTLED 4
#define GLIDE 0.125f

static const GcvLevels unchanged = { 1, 0 };

static void
apply_to_row (GcvLevels levels, gfloat row[4])
{
  for (gint i = 0; i < 4; i++)
    row[i] *= levels.gain;
  row[3] += levels.offset;
}

gboolean
gcv_exposure_apply (
    GcvExposure *self, GcvStream *stream, GcvFrame *frame, gboolean restart, GError **error)
{
  const GcvImageStages *stages = GCV_STAGES (stream, gcv_image_stages);
  GcvMetering *metering = &self->metering;

  if (!self->arena) {
    self->arena = gcv_arena_new (stream);
    metering->reading = gcv_arena_pinned (self->arena, GcvMeterReading, 1);
    metering->jumped = gcv_arena_array (self->arena, gboolean, 1);
    restart = TRUE;
  }
  if (!gcv_arena_check (self->arena, error)) {
    gcv_exposure_clear (self);
    return FALSE;
  }

  metering->frame = *frame;
  if (restart) {
    metering->used = unchanged;
    stages->meter (stream, metering);
    if (!gcv_stream_wait (stream, error))
      return FALSE;
    metering->used = metering->reading->wanted;
    self->gliding = FALSE;
  }

  for (gint i = 0; i < 3; i++)
    apply_to_row (metering->used, frame->to_rgb[i]);
  apply_to_row (metering->used, frame->to_grey);
  return TRUE;
}

void
gcv_exposure_record (GcvExposure *self, GcvStream *stream)
{
  gcv_stream_fork (stream, METER_BRANCH);
  GCV_STAGES (stream, gcv_image_stages)->meter (stream, &self->metering);
  gcv_stream_resume (stream, 0);
}

const gboolean *
gcv_exposure_get_veto (const GcvExposure *self)
{
  return self->metering.jumped;
}

/* How far @used puts the value that @wanted takes to @level. */
static gfloat
get_miss (GcvLevels used, GcvLevels wanted, gfloat level)
{
  return fabsf ((level - wanted.offset) / wanted.gain * used.gain + used.offset - level);
}

gboolean
gcv_exposure_collect (GcvExposure *self)
{
  const GcvMeterReading reading = *self->metering.reading;
  const GcvLevels wanted = reading.wanted;
  GcvLevels *used = &self->metering.used;
  const gfloat miss = MAX (get_miss (*used, wanted, 0), get_miss (*used, wanted, 255));

  self->gliding = miss > (self->gliding || wanted.gain == 1 ? SETTLED : DEAD_BAND);
  if (reading.jumped || (wanted.gain == 1 && !self->gliding)) {
    *used = wanted;
  } else if (self->gliding) {
    used->gain = gcv_lerp (used->gain, wanted.gain, GLIDE);
    used->offset = gcv_lerp (used->offset, wanted.offset, GLIDE);
  }
  return !reading.jumped;
}

void
gcv_exposure_clear (GcvExposure *self)
{
  g_clear_pointer (&self->arena, gcv_arena_free);
  *self = (GcvExposure){ 0 };
}
