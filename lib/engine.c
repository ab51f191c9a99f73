/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/match.h"
#include "cuda/sift/sift.h"
#include "cudavision/engine.h"

#include <glib/gi18n-lib.h>

G_STATIC_ASSERT (sizeof (CudaVisionKeypoint) == sizeof (GcvSiftKeypoint));
G_STATIC_ASSERT ((gint) CUDAVISION_ERROR_INVALID == (gint) GCV_ERROR_INVALID);

struct _CudaVisionEngine
{
  GcvStream *stream;
  GcvMatcher *matcher;
  /* For the last picture's size. */
  GcvSift *sift;
  gint width, height;
};

GQuark
cudavision_error_quark (void)
{
  return GCV_ERROR;
}

static GcvDevice *
open_device (CudaVisionBackend backend, gint device_id, GError **error)
{
  const gboolean may_fall_back = backend == CUDAVISION_BACKEND_AUTO && device_id < 0;

  if (backend == CUDAVISION_BACKEND_CPU)
    return gcv_device_new_cpu ();

  GcvDevice *device = gcv_device_new_cuda (device_id, may_fall_back ? NULL : error);
  return !device && may_fall_back ? gcv_device_new_cpu () : device;
}

CudaVisionEngine *
cudavision_engine_new (CudaVisionBackend backend, gint device_id, GError **error)
{
#ifdef ENABLE_NLS
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
#endif

  g_autoptr (GcvDevice) device = open_device (backend, device_id, error);
  GcvStream *stream = device ? gcv_stream_new (device, error) : NULL;
  if (!stream)
    return NULL;

  CudaVisionEngine *self = g_new0 (CudaVisionEngine, 1);
  self->stream = stream;
  return self;
}

void
cudavision_engine_free (CudaVisionEngine *self)
{
  if (!self)
    return;
  g_clear_pointer (&self->sift, gcv_sift_free);
  g_clear_pointer (&self->matcher, gcv_matcher_free);
  gcv_stream_free (self->stream);
  g_free (self);
}

CudaVisionBackend
cudavision_engine_get_backend (const CudaVisionEngine *self)
{
  g_return_val_if_fail (self, CUDAVISION_BACKEND_AUTO);
  return gcv_stream_get_backend (self->stream) == GCV_BACKEND_CUDA ? CUDAVISION_BACKEND_CUDA
                                                                   : CUDAVISION_BACKEND_CPU;
}

/* Not NULL for an empty array either, since that means failure. */
static gpointer
copy_to_host (GcvArray *array, GError **error)
{
  const gsize size = gcv_array_get_size (array);
  g_autofree gpointer copy = g_try_malloc (MAX (size, 1));

  if (!copy) {
    g_autofree gchar *amount = g_format_size (size);

    gcv_set_error (error, GCV_ERROR, GCV_ERROR_NO_MEMORY,
        _ ("There is not enough memory for a result of %s."), amount);
    return NULL;
  }
  return gcv_device_download (array->device, copy, array->data, size, error)
      ? g_steal_pointer (&copy)
      : NULL;
}

gint32 *
cudavision_engine_match_images (CudaVisionEngine *self, gconstpointer descriptors,
    CudaVisionType type, gint length, const gint *ends, gint images, gdouble ratio, GError **error)
{
  g_return_val_if_fail (self && (ends || images <= 0), NULL);

  const gint total = images > 0 ? ends[images - 1] : 0;
  if ((type != CUDAVISION_UINT8 && type != CUDAVISION_FLOAT32) || length < 1 ||
      length > GCV_MATCH_MAX_LENGTH || total < 0 || (total > 0 && !descriptors)) {
    gcv_refuse (error,
        _ ("Descriptors must be rows of 1 to 256 bytes or floats, and their counts must not be "
           "negative."));
    return NULL;
  }
  if (!self->matcher && !(self->matcher = gcv_matcher_new (self->stream, error)))
    return NULL;

  g_autoptr (GcvArray) input = gcv_array_new_from_host (self->stream,
      type == CUDAVISION_UINT8 ? GCV_TYPE_U8 : GCV_TYPE_F32, total, length, descriptors, error);
  g_autoptr (GcvArray) matches =
      input ? gcv_matcher_match_images (self->matcher, input, ends, images, ratio, error) : NULL;
  return matches ? copy_to_host (matches, error) : NULL;
}

static gboolean
configure_sift (
    CudaVisionEngine *self, CudaVisionProfile profile, gint width, gint height, GError **error)
{
  GcvSiftParams params;

  gcv_sift_params_init (&params,
      profile == CUDAVISION_PROFILE_OPENCV ? GCV_SIFT_PROFILE_OPENCV : GCV_SIFT_PROFILE_FAST);
  if (self->sift && self->width == width && self->height == height)
    return gcv_sift_set_params (self->sift, &params, error);

  g_clear_pointer (&self->sift, gcv_sift_free);
  self->width = width;
  self->height = height;
  self->sift = gcv_sift_new (self->stream, width, height, &params, error);
  return self->sift != NULL;
}

guint8 *
cudavision_engine_describe (CudaVisionEngine *self, CudaVisionProfile profile, const guint8 *grey,
    gint width, gint height, gint stride, CudaVisionKeypoint *keypoints, gint count,
    gboolean orient, GError **error)
{
  g_return_val_if_fail (self && grey && count >= 0 && (keypoints || count == 0), NULL);

  if (!gcv_check_frame_size (width, height, error))
    return NULL;
  if (stride < width || stride > G_MAXINT / height) {
    gcv_refuse (error, _ ("A picture of %dx%d cannot have a stride of %d."), width, height, stride);
    return NULL;
  }

  /* The last row need not be padded. */
  g_autoptr (GcvArray) pixels = gcv_array_new_from_host (
      self->stream, GCV_TYPE_U8, stride * (height - 1) + width, 0, grey, error);
  if (!pixels || !configure_sift (self, profile, width, height, error))
    return NULL;

  g_auto (GcvSiftFeatures) features = { 0 };
  const GcvColorimetry full_range = { 0 };
  guint8 *const planes[] = { pixels->data };
  GcvFrame frame;

  gcv_frame_init (&frame, GCV_FORMAT_GRAY8, width, height, planes, &stride, &full_range);
  if (!gcv_sift_describe (
          self->sift, &frame, (GcvSiftKeypoint *) keypoints, count, orient, &features, error) ||
      !gcv_device_download (
          pixels->device, keypoints, features.keypoints->data, count * sizeof *keypoints, error))
    return NULL;
  return copy_to_host (features.descriptors, error);
}
