/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/geometry.h"

#include "gst/meta/neighbours.h"
#include "gst/meta/overlay.h"
#include "gst/meta/results.h"

#include <glib/gi18n-lib.h>

/* GBytes of nine doubles: in a result, and in the geometry meta. */
#define PLACEMENT "placement"
#define TRANSFORM "transform"

static void
set_matrix (GstStructure *structure, const gchar *field, GcvMatrix matrix)
{
  g_autoptr (GBytes) bytes = g_bytes_new (matrix.m, sizeof matrix.m);

  gst_structure_set (structure, field, G_TYPE_BYTES, bytes, NULL);
}

static gboolean
get_matrix (const GstStructure *structure, const gchar *field, GcvMatrix *matrix)
{
  const GValue *value = gst_structure_get_value (structure, field);
  gconstpointer data = value && G_VALUE_HOLDS (value, G_TYPE_BYTES)
      ? g_bytes_get_region (g_value_get_boxed (value), sizeof matrix->m, 0, 1)
      : NULL;

  if (data)
    memcpy (matrix->m, data, sizeof matrix->m);
  return data != NULL;
}

void
gst_cuda_vision_result_set_placement (GstStructure *result, const GcvMatrix *placement)
{
  if (placement)
    set_matrix (result, PLACEMENT, *placement);
  else
    gst_structure_remove_field (result, PLACEMENT);
}

gboolean
gst_cuda_vision_result_get_placement (const GstStructure *result, GcvMatrix *placement)
{
  return get_matrix (result, PLACEMENT, placement);
}

const gchar *
gst_cuda_vision_describe_lost_geometry (void)
{
  return _ ("The picture was flipped, turned or cropped after it was analysed, and GStreamer does "
            "not say how. Move that element before the analysis.");
}

gboolean
gst_cuda_vision_rectangle_transform (
    GstVideoRectangle *box, GcvMatrix transform, gint width, gint height)
{
  gdouble left = width, top = height, right = 0, bottom = 0;

  for (gint corner = 0; corner < 4; corner++) {
    gdouble x = box->x + (corner & 1 ? box->w : 0) - 0.5;
    gdouble y = box->y + (corner & 2 ? box->h : 0) - 0.5;

    gcv_matrix_apply (transform, &x, &y);
    left = fmin (left, x + 0.5);
    top = fmin (top, y + 0.5);
    right = fmax (right, x + 0.5);
    bottom = fmax (bottom, y + 0.5);
  }
  box->x = (gint) lround (fmax (left, 0));
  box->y = (gint) lround (fmax (top, 0));
  box->w = (gint) lround (fmin (right, width)) - box->x;
  box->h = (gint) lround (fmin (bottom, height)) - box->y;
  return box->w > 0 && box->h > 0;
}

typedef struct
{
  GcvMatrix transform;
  const GstVideoInfo *info;
} Move;

static gboolean
move_region (GstBuffer *buffer, GstMeta **meta, gpointer data)
{
  GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) *meta;
  const Move *move = data;

  if ((*meta)->info->api != GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    return TRUE;

  GstVideoRectangle box = { (gint) region->x, (gint) region->y, (gint) region->w,
    (gint) region->h };
  if (gst_cuda_vision_rectangle_transform (
          &box, move->transform, move->info->width, move->info->height)) {
    region->x = box.x;
    region->y = box.y;
    region->w = box.w;
    region->h = box.h;
  } else {
    *meta = NULL;
  }
  return TRUE;
}

/* With a NULL @transform, the place becomes unknown. */
static void
move_result (GstStructure *result, gconstpointer transform)
{
  GcvMatrix placement;

  if (transform && get_matrix (result, PLACEMENT, &placement))
    set_matrix (result, PLACEMENT, gcv_matrix_multiply (*(const GcvMatrix *) transform, placement));
  else
    gst_structure_remove_field (result, PLACEMENT);
}

static void
move_layers (GArray *layers, const GcvMatrix *transform)
{
  if (!transform)
    g_array_set_size (layers, 0);
  for (guint i = 0; transform && i < layers->len; i++) {
    GcvLayer *layer = &g_array_index (layers, GcvLayer, i);

    layer->transform = gcv_matrix_multiply (*transform, layer->transform);
  }
}

static void
move_results_and_layers (GstBuffer *buffer, const GcvMatrix *transform)
{
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (buffer);

  if (transform && gcv_matrix_equal (*transform, GCV_MATRIX_IDENTITY))
    return;
  gst_cuda_vision_buffer_edit_results (buffer, move_result, transform);
  if (overlay) {
    move_layers (overlay->pending, transform);
    move_layers (overlay->deferred, transform);
  }
}

void
gst_cuda_vision_buffer_transform_geometry (
    GstBuffer *output, GcvMatrix transform, const GstVideoInfo *info)
{
  move_results_and_layers (output, &transform);
  gst_buffer_foreach_meta (output, move_region, &(Move){ transform, info });
}

/* GStreamer's own regions have been stretched over the borders, which it does not tell them of. */
static GcvMatrix
follow_scaler (GstBuffer *to, const GstVideoMetaTransform *scale, gboolean stretches)
{
  const GcvMatrix stretch = gst_cuda_vision_get_stretch (scale->in_info, scale->out_info);
  const GcvMatrix change =
      stretches ? stretch : gst_cuda_vision_get_letterbox (scale->in_info, scale->out_info);

  if (!gcv_matrix_equal (change, stretch)) {
    gst_buffer_foreach_meta (to, move_region,
        &(Move){ gcv_matrix_multiply (change, gcv_matrix_invert (stretch)), scale->out_info });
  }
  return change;
}

#if GST_CHECK_VERSION(1, 28, 0)
/* A scaler's matrix measures from the corner of each rectangle. A flip's measures from the centre
 * of the first pixel, as we do. */
static GcvMatrix
follow_matrix (const GstVideoMetaTransformMatrix *change)
{
  const GstVideoRectangle in = change->in_rectangle, out = change->out_rectangle;
  GcvMatrix matrix;

  for (gint i = 0; i < 9; i++)
    matrix.m[i] = change->matrix[i / 3][i % 3];

  const gdouble *m = matrix.m;
  const gdouble half = fabs (m[0] + m[1]) == 1 && fabs (m[3] + m[4]) == 1 ? 0 : 0.5;
  return gcv_matrix_multiply (gcv_matrix_shift (out.x - half, out.y - half),
      gcv_matrix_multiply (matrix, gcv_matrix_shift (half - in.x, half - in.y)));
}
#endif

static GstStructure *
replace_meta (GstBuffer *buffer)
{
  GstCustomMeta *old = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_GEOMETRY_META_NAME);

  if (old)
    gst_buffer_remove_meta (buffer, &old->meta);
  return gst_custom_meta_get_structure (
      gst_buffer_add_custom_meta (buffer, GST_CUDA_VISION_GEOMETRY_META_NAME));
}

static void
set_meta (GstBuffer *buffer, GcvMatrix transform, gboolean stretches)
{
  GstStructure *fields = replace_meta (buffer);

  set_matrix (fields, TRANSFORM, transform);
  gst_structure_set (fields, "stretches", G_TYPE_BOOLEAN, stretches, NULL);
}

static gboolean
transform_meta (GstBuffer *to, GstCustomMeta *meta, GstBuffer *from, GQuark type, gpointer data,
    gpointer user_data)
{
  const GstStructure *fields = gst_custom_meta_get_structure (meta);
  GcvMatrix transform, change = GCV_MATRIX_IDENTITY;
  gboolean stretches = FALSE;

  if (!get_matrix (fields, TRANSFORM, &transform))
    return FALSE;
  gst_structure_get_boolean (fields, "stretches", &stretches);
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE (type))
    change = follow_scaler (to, data, stretches);
#if GST_CHECK_VERSION(1, 28, 0)
  else if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type))
    change = follow_matrix (data);
#endif
  else if (!GST_META_TRANSFORM_IS_COPY (type))
    return FALSE;
  set_meta (to, gcv_matrix_multiply (change, transform), stretches);
  return TRUE;
}

void
gst_cuda_vision_geometry_register (void)
{
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, NULL };

  gst_meta_register_custom (GST_CUDA_VISION_GEOMETRY_META_NAME, tags, transform_meta, NULL, NULL);
}

void
gst_cuda_vision_geometry_look_downstream (GstCudaVisionGeometry *self, GstPad *srcpad)
{
  self->stretches = gst_cuda_vision_is_stretched_downstream (srcpad);
}

void
gst_cuda_vision_geometry_enter (GstCudaVisionGeometry *self, GstPad *sinkpad, GstBuffer *buffer)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_GEOMETRY_META_NAME);
  const GstCudaVisionOverlayMeta *overlay = gst_cuda_vision_buffer_get_overlay (buffer);
  const gboolean has_layers = overlay && overlay->pending->len + overlay->deferred->len > 0;
  GcvMatrix change;

  if (!has_layers && !gst_cuda_vision_buffer_get_results (buffer))
    return;
  /* Harmless elements drop the meta too, such as all of nvcodec's. */
  const gboolean known =
      (meta && get_matrix (gst_custom_meta_get_structure (meta), TRANSFORM, &change)) ||
      gst_cuda_vision_retrace_upstream (sinkpad, &change);
  move_results_and_layers (buffer, known ? &change : NULL);
  if (meta)
    gst_buffer_remove_meta (buffer, &meta->meta);

  if (!known && has_layers && !self->warned) {
    self->warned = TRUE;
    GST_ELEMENT_WARNING (GST_PAD_PARENT (sinkpad), STREAM, FAILED,
        (_ ("Overlays are not drawn. %s"), gst_cuda_vision_describe_lost_geometry ()), (NULL));
  }
}

/* The meta comes last, so that it finds the regions already copied when it is transformed. */
void
gst_cuda_vision_geometry_leave (const GstCudaVisionGeometry *self, GstBuffer *buffer)
{
  set_meta (buffer, GCV_MATRIX_IDENTITY, self->stretches);
}
