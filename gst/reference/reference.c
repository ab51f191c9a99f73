/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/reference.h"

#include "cuda/image/snapshot.h"
#include "gst/common.h"
#include "gst/meta/results.h"
#include "gst/reference/side-pad.h"
#include "gst/reference/still.h"

#define GST_CAT_DEFAULT gst_cuda_vision_reference_debug

/* The branch in which a frame is copied, beside the algorithm's work. */
#define COPY_BRANCH (GCV_BRANCHES - 1)

/* An earlier frame. It is a copy, since holding the buffer would starve upstream's pool, and make
 * whoever draws copy it. */
typedef struct
{
  /* 0 if there is none. */
  guint64 serial;
  GstClockTime pts;
  gint width, height;
  GcvSnapshot pixels;
  GstStructure *results;
} Kept;

struct _GstCudaVisionReference
{
  gboolean keeps_pixels;
  GstCudaVisionPairSource against;
  guint location_writes;
  GcvDevice *device;

  GstCudaVisionStill *still;
  guint64 still_serial;
  Kept kept, next;
};

GstCudaVisionReference *
gst_cuda_vision_reference_new (gboolean keeps_pixels)
{
  GstCudaVisionReference *self = g_new0 (GstCudaVisionReference, 1);

  self->keeps_pixels = keeps_pixels;
  return self;
}

void
gst_cuda_vision_reference_free (GstCudaVisionReference *self)
{
  gst_cuda_vision_reference_forget (self);
  g_free (self);
}

static void
kept_clear (Kept *kept)
{
  kept->serial = 0;
  gcv_snapshot_clear (&kept->pixels);
  gst_clear_structure (&kept->results);
}

void
gst_cuda_vision_reference_forget (GstCudaVisionReference *self)
{
  kept_clear (&self->kept);
  kept_clear (&self->next);
  g_clear_pointer (&self->still, gst_cuda_vision_still_free);
  g_clear_pointer (&self->device, gcv_device_unref);
}

gboolean
gst_cuda_vision_reference_configure (GstCudaVisionReference *self,
    const GstCudaVisionReferenceSettings *settings, GcvStream *stream, gboolean load, GstPad *pad,
    GError **error)
{
  GcvDevice *device = gcv_stream_get_device (stream);

  if (settings->location_writes != self->location_writes || device != self->device) {
    gst_cuda_vision_reference_forget (self);
    self->location_writes = settings->location_writes;
    self->device = gcv_device_ref (device);
  }
  self->against = settings->against;
  if (!load || self->still || !settings->location)
    return TRUE;

  GST_DEBUG ("reading %s", settings->location);
  self->still = gst_cuda_vision_still_load (
      settings->location, GST_CUDA_VISION_STILL_PICTURE, stream, pad, error);
  self->still_serial = gst_cuda_vision_next_serial ();
  return self->still != NULL;
}

static void
use_file (const GstCudaVisionReference *self, GstCudaVisionPairedFrame *paired)
{
  paired->state = GST_CUDA_VISION_PAIR_FOUND;
  paired->source = GST_CUDA_VISION_PAIR_FROM_FILE;
  paired->frame = gst_cuda_vision_still_get_frame (self->still);
  paired->width = paired->frame->width;
  paired->height = paired->frame->height;
  paired->serial = self->still_serial;
}

static void
use_kept (const Kept *kept, GstCudaVisionPairedFrame *paired)
{
  paired->state = GST_CUDA_VISION_PAIR_FOUND;
  paired->width = kept->width;
  paired->height = kept->height;
  paired->pts = kept->pts;
  paired->serial = kept->serial;
  paired->results = kept->results;
  paired->frame = kept->pixels.device ? &kept->pixels.frame : NULL;
}

static gboolean
keep_frame (GstCudaVisionReference *self, GcvStream *stream, const GcvFrame *frame, GError **error)
{
  if (self->keeps_pixels) {
    gcv_stream_fork (stream, COPY_BRANCH);
    const gboolean taken = gcv_snapshot_take (&self->next.pixels, stream, frame, error);
    gcv_stream_resume (stream, 0);
    if (!taken)
      return FALSE;
  }
  self->next.serial = gst_cuda_vision_next_serial ();
  self->next.width = frame->width;
  self->next.height = frame->height;
  return TRUE;
}

gboolean
gst_cuda_vision_reference_find (GstCudaVisionReference *self, GcvStream *stream,
    const GcvFrame *frame, gboolean restart, GstCudaVisionPairedFrame *paired, GError **error)
{
  const gboolean previous = self->against == GST_CUDA_VISION_PAIR_FROM_PREVIOUS;
  const gboolean has_pad = paired->state != GST_CUDA_VISION_PAIR_NONE;
  Kept *kept = &self->kept;
  const gboolean resized = kept->width != frame->width || kept->height != frame->height;

  self->next.serial = 0;
  if (has_pad || (previous && restart) || (self->keeps_pixels && resized))
    kept_clear (kept);
  if (has_pad)
    return TRUE;
  if (self->still) {
    use_file (self, paired);
    return TRUE;
  }

  paired->source = self->against;
  if (kept->serial)
    use_kept (kept, paired);
  if ((!kept->serial || previous) && !keep_frame (self, stream, frame, error))
    return FALSE;
  paired->next_serial = self->next.serial;
  return TRUE;
}

void
gst_cuda_vision_reference_advance (GstCudaVisionReference *self, GstBuffer *buffer)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (buffer);
  const Kept outdated = self->kept;

  if (!self->next.serial)
    return;

  self->kept = self->next;
  self->kept.pts = GST_BUFFER_PTS (buffer);
  self->kept.results = results && !self->keeps_pixels ? gst_structure_copy (results) : NULL;
  self->next = outdated;
  self->next.serial = 0;
  gst_clear_structure (&self->next.results);
}
