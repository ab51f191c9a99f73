/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/sift/reference.h"

/* Two features this close are the same one, and would fail each other's ratio test. A descriptor
 * has a length of 512. */
#define SAME_PLACE_IN_SIZES 0.5f
#define SAME_DESCRIPTOR_DISTANCE 250

typedef struct
{
  GArray *keypoints, *descriptors;
} List;

gboolean
gcv_sift_wants_exposure (const GcvSiftParams *params, const GcvFrame *frame)
{
  return params->profile != GCV_SIFT_PROFILE_OPENCV || frame->sample != GCV_SAMPLE_U8;
}

void
gcv_sift_reference_clear (GcvSiftReference *self)
{
  gcv_converter_clear (&self->converter);
  gcv_exposure_clear (&self->exposure);
}

static gboolean
is_among (const List *list, guint count, const GcvSiftKeypoint *point, const guint8 *descriptor)
{
  for (guint i = 0; i < count; i++) {
    const GcvSiftKeypoint *other = &g_array_index (list->keypoints, GcvSiftKeypoint, i);
    const guint8 *values =
        (guint8 *) list->descriptors->data + (gsize) i * GCV_SIFT_DESCRIPTOR_SIZE;
    gint squares = 0;

    if (MAX (fabsf (other->x - point->x), fabsf (other->y - point->y)) >
        SAME_PLACE_IN_SIZES * point->size)
      continue;
    for (gint k = 0; k < GCV_SIFT_DESCRIPTOR_SIZE; k++)
      squares += (values[k] - descriptor[k]) * (values[k] - descriptor[k]);
    if (squares < SAME_DESCRIPTOR_DISTANCE * SAME_DESCRIPTOR_DISTANCE)
      return TRUE;
  }
  return FALSE;
}

static gboolean
add_new_features (List *list, const GcvSiftFeatures *features, GError **error)
{
  const guint earlier = list->keypoints->len;
  const GcvSiftKeypoint *points = gcv_array_read (features->keypoints, error);
  const guint8 *descriptors = points ? gcv_array_read (features->descriptors, error) : NULL;

  for (gint i = 0; descriptors && i < features->count; i++) {
    const guint8 *descriptor = descriptors + (gsize) i * GCV_SIFT_DESCRIPTOR_SIZE;

    if (!is_among (list, earlier, &points[i], descriptor)) {
      g_array_append_vals (list->keypoints, &points[i], 1);
      g_array_append_vals (list->descriptors, descriptor, 1);
    }
  }
  return descriptors != NULL;
}

static gboolean
extract_on_ground (GcvSiftReference *self, GcvSift *sift, GcvStream *stream,
    const GcvSiftParams *params, GcvFrame frame, gfloat ground, GcvSiftFeatures *features,
    GError **error)
{
  const gboolean converts = ground != GCV_NO_BACKGROUND || !frame.is_srgb;
  const GcvFormat format =
      frame.is_srgb && frame.sample != GCV_SAMPLE_U8 ? GCV_FORMAT_ARGB64 : GCV_FORMAT_RGBA;

  return (!converts ||
             gcv_converter_flatten (&self->converter, stream, &frame, format, ground, error)) &&
      (!gcv_sift_wants_exposure (params, &frame) ||
          gcv_exposure_apply (&self->exposure, stream, &frame, TRUE, error)) &&
      gcv_sift_extract (sift, &frame, NULL, features, error);
}

gboolean
gcv_sift_reference_extract (GcvSiftReference *self, GcvSift *sift, GcvStream *stream,
    const GcvSiftParams *params, const GcvFrame *picture, gboolean use_alpha,
    GcvSiftFeatures *features, GError **error)
{
  if (!use_alpha || !gcv_frame_has_alpha (picture))
    return extract_on_ground (
        self, sift, stream, params, *picture, GCV_NO_BACKGROUND, features, error);

  g_autoptr (GArray) keypoints = g_array_new (FALSE, FALSE, sizeof (GcvSiftKeypoint));
  g_autoptr (GArray) descriptors = g_array_new (FALSE, FALSE, GCV_SIFT_DESCRIPTOR_SIZE);
  for (gint ground = 255; ground >= 0; ground -= 255) {
    g_auto (GcvSiftFeatures) found = { 0 };

    if (!extract_on_ground (self, sift, stream, params, *picture, (gfloat) ground, &found, error) ||
        !add_new_features (&(List){ keypoints, descriptors }, &found, error))
      return FALSE;
  }

  *features = (GcvSiftFeatures){ .count = (gint) keypoints->len };
  return (features->keypoints = gcv_array_new_from_host (stream, GCV_TYPE_F32, features->count,
              sizeof (GcvSiftKeypoint) / sizeof (gfloat), keypoints->data, error)) &&
      (features->descriptors = gcv_array_new_from_host (stream, GCV_TYPE_U8, features->count,
           GCV_SIFT_DESCRIPTOR_SIZE, descriptors->data, error));
}
