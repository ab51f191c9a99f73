/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/snapshot.h"
#include "gst/base/settings.h"
#include "gst/reference/reference.h"
#include "gst/reference/side-pad.h"
#include "gst/reference/still.h"

/* The branch in which a frame is copied, beside the algorithm's work. */
#define COPY_BRANCH (GCV_BRANCHES - 1)

typedef struct
{
  gchar *location;
  gint against;
} Settings;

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

typedef struct
{
  /* Under the object lock. */
  Settings settings;
  gboolean location_written;

  /* The streaming thread's. Its location is NULL rather than empty. */
  Settings snapshot;
  GcvDevice *device;
  GstCudaVisionStill *still;
  guint64 still_serial;
  Kept kept, next;
} GstCudaVisionComparerPrivate;

static GArray *settings_table;

GST_CUDA_VISION_DEFINE_ENUM (GstCudaVisionAgainst, gst_cuda_vision_against,
    { GST_CUDA_VISION_PAIR_FROM_PREVIOUS, "The frame before", "previous" },
    { GST_CUDA_VISION_PAIR_FROM_FIRST, "The first frame", "first" })

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstCudaVisionComparer, gst_cuda_vision_comparer, GST_TYPE_CUDA_VISION_PAIRED_ANALYSER)
#define PRIVATE(self) \
  ((GstCudaVisionComparerPrivate *) gst_cuda_vision_comparer_get_instance_private ( \
      (gpointer) (self)))
#define PARENT_CLASS gst_cuda_vision_comparer_parent_class

static void
kept_clear (Kept *kept)
{
  kept->serial = 0;
  gcv_snapshot_clear (&kept->pixels);
  gst_clear_structure (&kept->results);
}

static void
forget_all (GstCudaVisionComparerPrivate *priv)
{
  kept_clear (&priv->kept);
  kept_clear (&priv->next);
  g_clear_pointer (&priv->still, gst_cuda_vision_still_free);
  g_clear_pointer (&priv->device, gcv_device_unref);
}

/* Also forgets what is out of date. */
static void
take_snapshot (GstCudaVisionComparer *self, GcvStream *stream)
{
  GstCudaVisionComparerPrivate *priv = PRIVATE (self);
  GcvDevice *device = gcv_stream_get_device (stream);

  GST_OBJECT_LOCK (self);
  const gchar *location = priv->settings.location;
  const gboolean written = priv->location_written;
  if (written) {
    g_free (priv->snapshot.location);
    priv->snapshot.location = location && *location ? g_strdup (location) : NULL;
  }
  priv->snapshot.against = priv->settings.against;
  priv->location_written = FALSE;
  GST_OBJECT_UNLOCK (self);

  if (written || device != priv->device) {
    forget_all (priv);
    priv->device = gcv_device_ref (device);
  }
}

static gboolean
load_file (GstCudaVisionComparerPrivate *priv, GcvStream *stream, GError **error)
{
  if (!priv->still) {
    priv->still = gst_cuda_vision_still_load (priv->snapshot.location, stream, error);
    priv->still_serial = gst_cuda_vision_next_serial ();
  }
  return priv->still != NULL;
}

static gboolean
use_file (GstCudaVisionComparerPrivate *priv, GstCudaVisionJob *job, GError **error)
{
  GstCudaVisionPairedFrame *paired = job->paired;

  if (!load_file (priv, job->stream, error))
    return FALSE;

  paired->state = GST_CUDA_VISION_PAIR_FOUND;
  paired->source = GST_CUDA_VISION_PAIR_FROM_FILE;
  paired->frame = gst_cuda_vision_still_get_frame (priv->still);
  paired->width = paired->frame->width;
  paired->height = paired->frame->height;
  paired->serial = priv->still_serial;
  return TRUE;
}

static gboolean
keep_frame (GstCudaVisionComparer *self, GstCudaVisionJob *job, GError **error)
{
  const GstStructure *results = gst_cuda_vision_buffer_get_results (job->buffer);
  Kept *next = &PRIVATE (self)->next;

  if (GST_CUDA_VISION_COMPARER_GET_CLASS (self)->keeps_pixels) {
    gcv_stream_fork (job->stream, COPY_BRANCH);
    const gboolean taken = gcv_snapshot_take (&next->pixels, job->stream, &job->frame, error);
    gcv_stream_resume (job->stream, 0);
    if (!taken)
      return FALSE;
  }
  next->serial = gst_cuda_vision_next_serial ();
  next->pts = GST_BUFFER_PTS (job->buffer);
  next->width = job->frame.width;
  next->height = job->frame.height;
  next->results = results ? gst_structure_copy (results) : NULL;
  return TRUE;
}

static gboolean
use_earlier_frame (GstCudaVisionComparer *self, GstCudaVisionJob *job, GError **error)
{
  GstCudaVisionPairedFrame *paired = job->paired;
  Kept *kept = &PRIVATE (self)->kept;
  const gint against = PRIVATE (self)->snapshot.against;
  const gboolean previous = against == GST_CUDA_VISION_PAIR_FROM_PREVIOUS;

  if ((previous && job->restart) || kept->width != job->frame.width ||
      kept->height != job->frame.height)
    kept_clear (kept);

  paired->source = against;
  if (kept->serial) {
    paired->state = GST_CUDA_VISION_PAIR_FOUND;
    paired->width = kept->width;
    paired->height = kept->height;
    paired->pts = kept->pts;
    paired->serial = kept->serial;
    paired->results = kept->results;
    paired->frame = kept->pixels.device ? &kept->pixels.frame : NULL;
  }
  return (kept->serial && !previous) || keep_frame (self, job, error);
}

static gboolean
find_reference (GstCudaVisionComparer *self, GstCudaVisionJob *job, GError **error)
{
  GstCudaVisionComparerPrivate *priv = PRIVATE (self);

  take_snapshot (self, job->stream);
  if (job->paired->state != GST_CUDA_VISION_PAIR_NONE) {
    kept_clear (&priv->kept);
    return TRUE;
  }
  return priv->snapshot.location ? use_file (priv, job, error)
                                 : use_earlier_frame (self, job, error);
}

static void
end_job (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, gboolean done)
{
  GstCudaVisionComparerPrivate *priv = PRIVATE (self);

  if (done && priv->next.serial) {
    const Kept outdated = priv->kept;

    priv->kept = priv->next;
    priv->next = outdated;
  }
  priv->next.serial = 0;
  gst_clear_structure (&priv->next.results);
  GST_CUDA_VISION_ANALYSER_CLASS (PARENT_CLASS)->end_job (self, job, done);
}

static GstFlowReturn
begin_job (GstCudaVisionAnalyser *self, GstCudaVisionJob *job, GError **error)
{
  const GstFlowReturn flow =
      GST_CUDA_VISION_ANALYSER_CLASS (PARENT_CLASS)->begin_job (self, job, error);

  if (flow != GST_FLOW_OK)
    return flow;
  if (!find_reference (GST_CUDA_VISION_COMPARER (self), job, error)) {
    end_job (self, job, FALSE);
    return GST_FLOW_ERROR;
  }
  if (job->paired->state == GST_CUDA_VISION_PAIR_FOUND)
    gst_structure_set (job->result, "reference-pts", GST_TYPE_CLOCK_TIME, job->paired->pts, NULL);
  return GST_FLOW_OK;
}

static gboolean
stop (GstBaseTransform *self)
{
  forget_all (PRIVATE (self));
  return GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->stop (self);
}

/* A bad file fails the change of state, as it would in a filesrc. */
static gboolean
start (GstBaseTransform *self)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (GST_ELEMENT (self), "reference");
  g_autoptr (GError) error = NULL;

  if (!GST_BASE_TRANSFORM_CLASS (PARENT_CLASS)->start (self))
    return FALSE;

  GcvStream *stream = gst_cuda_vision_filter_get_stream (GST_CUDA_VISION_FILTER (self));
  take_snapshot (GST_CUDA_VISION_COMPARER (self), stream);
  if (pad || !PRIVATE (self)->snapshot.location || load_file (PRIVATE (self), stream, &error))
    return TRUE;

  gst_cuda_vision_post_error (self, error);
  GST_BASE_TRANSFORM_GET_CLASS (self)->stop (self);
  return FALSE;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_set (settings_table, &PRIVATE (object)->settings, id, value);
  PRIVATE (object)->location_written |= G_VALUE_HOLDS_STRING (value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_settings_get (settings_table, &PRIVATE (object)->settings, id, value);
  GST_OBJECT_UNLOCK (object);
}

static void
finalize (GObject *object)
{
  gst_cuda_vision_settings_clear (settings_table, &PRIVATE (object)->settings);
  gst_cuda_vision_settings_clear (settings_table, &PRIVATE (object)->snapshot);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
gst_cuda_vision_comparer_class_init (GstCudaVisionComparerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->start = start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = stop;
  GST_CUDA_VISION_ANALYSER_CLASS (klass)->begin_job = begin_job;
  GST_CUDA_VISION_ANALYSER_CLASS (klass)->end_job = end_job;
  gst_cuda_vision_paired_analyser_class_add_pad (
      GST_CUDA_VISION_PAIRED_ANALYSER_CLASS (klass), "reference", NULL);

  settings_table = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionSetting));
  gst_cuda_vision_settings_install (settings_table, object_class, offsetof (Settings, location),
      g_param_spec_string ("reference-location", "Reference location",
          "An image file to compare with, unless the reference pad is in use", NULL, 0));
  gst_cuda_vision_settings_install (settings_table, object_class, offsetof (Settings, against),
      g_param_spec_enum ("against", "Against",
          "The frame to compare with when there is no reference pad or file",
          gst_cuda_vision_against_get_type (), GST_CUDA_VISION_PAIR_FROM_PREVIOUS, 0));
}

static void
gst_cuda_vision_comparer_init (GstCudaVisionComparer *self)
{
  gst_cuda_vision_settings_init (settings_table, &PRIVATE (self)->settings);
}
