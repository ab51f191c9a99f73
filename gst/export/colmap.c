/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/converter.h"
#include "cuda/image/snapshot.h"
#include "cuda/match/tracker.h"
#include "gst/export/colmap.h"
#include "gst/export/file.h"
#include "gst/export/folder.h"
#include "gst/export/png.h"
#include "gst/memory/mapping.h"
#include "gst/meta/geometry.h"
#include "gst/meta/results.h"

#include <glib/gi18n-lib.h>

#define IMAGE_NAME "%06" G_GUINT64_FORMAT ".png"
/* Frames are saved side by side, once there is one for each thread or these limits are reached. */
#define BATCH_BYTES ((gsize) 256 << 20)
#define BATCH_TIME_US G_USEC_PER_SEC
#define REMEMBERED (GCV_TRACKER_MAX_WINDOW + 1)

typedef struct
{
  /* cudamatch's, or 0. */
  guint64 step;
  guint64 number;
  gint features;
} Image;

/* A frame that waits to be saved. */
typedef struct
{
  Image image;
  /* The images of the correspondence matrix's rows. A step of 0 is one that was not saved. */
  Image earlier[GCV_TRACKER_MAX_WINDOW];
  GcvSnapshot pixels;
  GcvArray *keypoints, *descriptors, *correspondence;
  /* From the keypoints to COLMAP's coordinates. */
  GcvMatrix map;

  GString *matches;
  GError *error;
} View;

struct _GstCudaVisionColmap
{
  GstCudaVisionFolder *folder;
  gchar *images, *features;
  GstCudaVisionFile *matches;
  /* For reading pixels. */
  GcvStream *cpu;
  /* By step, modulo the length. */
  Image recent[REMEMBERED];

  /* Of View. */
  GArray *batch;
  gint64 batch_start;
};

/* What a buffer has to export. */
typedef struct
{
  const GstStructure *sift;
  GcvArray *keypoints, *descriptors;
  /* NULL and 0 without a cudamatch. */
  GcvArray *correspondence;
  guint64 step;
} Content;

static void
view_clear (gpointer data)
{
  View *view = data;

  gcv_snapshot_clear (&view->pixels);
  gcv_array_clear (&view->keypoints);
  gcv_array_clear (&view->descriptors);
  gcv_array_clear (&view->correspondence);
  if (view->matches)
    g_string_free (view->matches, TRUE);
  g_clear_error (&view->error);
}

static void
colmap_free (GstCudaVisionColmap *self)
{
  g_array_unref (self->batch);
  g_clear_pointer (&self->cpu, gcv_stream_free);
  g_clear_pointer (&self->folder, gst_cuda_vision_folder_free);
  g_free (self->images);
  g_free (self->features);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionColmap, colmap_free)

GstCudaVisionColmap *
gst_cuda_vision_colmap_open (const gchar *folder, GError **error)
{
  g_autoptr (GstCudaVisionColmap) self = g_new0 (GstCudaVisionColmap, 1);
  g_autoptr (GcvDevice) cpu = gcv_device_new_cpu ();
  g_autofree gchar *matches = g_build_filename (folder, "matches.txt", NULL);

  self->batch = g_array_new (FALSE, FALSE, sizeof (View));
  g_array_set_clear_func (self->batch, view_clear);
  self->images = g_build_filename (folder, "images", NULL);
  self->features = g_build_filename (folder, "features", NULL);
  if (!(self->folder =
              gst_cuda_vision_folder_open (folder, GST_CUDA_VISION_FOLDER_COLMAP, error)) ||
      !gst_cuda_vision_make_folder (self->images, error) ||
      !gst_cuda_vision_make_folder (self->features, error) ||
      !(self->cpu = gcv_stream_new (cpu, error)) ||
      !gst_cuda_vision_folder_empty (self->folder, error) ||
      !gst_cuda_vision_folder_claim (self->folder, "matches.txt", error) ||
      !(self->matches = gst_cuda_vision_file_create (matches, error)))
    return NULL;
  return g_steal_pointer (&self);
}

gboolean
gst_cuda_vision_colmap_close (GstCudaVisionColmap *self, GError **error)
{
  const gboolean flushed = gst_cuda_vision_colmap_flush (self, error);
  const gboolean ok = gst_cuda_vision_file_close (self->matches, flushed ? error : NULL) && flushed;

  colmap_free (self);
  return ok;
}

/* The last cudamatch's result with the features that it matched, or else the last features. */
static Content
find_content (const GstStructure *results)
{
  const GstStructure *match = gst_cuda_vision_results_find (results, "match", NULL);
  const GValue *step = match ? gst_structure_get_value (match, GST_CUDA_VISION_MATCH_STEP) : NULL;
  Content content = { 0 };

  for (gint i = 0; results && i < gst_structure_n_fields (results); i++) {
    const gchar *key = gst_structure_nth_field_name (results, i);
    const GstStructure *sift = gst_cuda_vision_results_find (results, "sift", key);

    if (match && gst_cuda_vision_results_find (results, "match", key) == match)
      break;
    content.sift = sift ? sift : content.sift;
  }
  if (content.sift) {
    content.keypoints = gst_cuda_vision_result_get_array (content.sift, "keypoints");
    content.descriptors = gst_cuda_vision_result_get_array (content.sift, "descriptors");
  }
  if (step && G_VALUE_HOLDS (step, G_TYPE_BYTES)) {
    content.correspondence = gst_cuda_vision_result_get_array (match, "correspondence");
    content.step = *(const guint64 *) g_bytes_get_data (g_value_get_boxed (step), NULL);
  }
  return content;
}

/* In every locale with a point. COLMAP cannot read a NaN. */
static void
append_real (GString *text, gdouble value)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (
      text, g_ascii_formatd (digits, sizeof digits, "%.8g", isfinite (value) ? value : 0));
  g_string_append_c (text, ' ');
}

/* There are too many of these for printf. */
static void
append_descriptor (GString *text, const guint8 *descriptor)
{
  gchar line[4 * GCV_SIFT_DESCRIPTOR_SIZE], *end = line;

  for (gint k = 0; k < GCV_SIFT_DESCRIPTOR_SIZE; k++) {
    for (gint unit = 100; unit > 0; unit /= 10) {
      if (descriptor[k] >= unit || unit == 1)
        *end++ = (gchar) ('0' + descriptor[k] / unit % 10);
    }
    *end++ = ' ';
  }
  end[-1] = '\n';
  g_string_append_len (text, line, end - line);
}

static void
append_keypoint (GString *text, const GcvSiftKeypoint *point, GcvMatrix map)
{
  const gdouble *m = map.m, angle = point->angle * G_PI / 180;
  const gdouble w = m[6] * point->x + m[7] * point->y + m[8];
  gdouble x = point->x, y = point->y;

  gcv_matrix_apply (map, &x, &y);

  /* The map's derivative there. */
  const gdouble xx = (m[0] - m[6] * x) / w, xy = (m[1] - m[7] * x) / w;
  const gdouble yx = (m[3] - m[6] * y) / w, yy = (m[4] - m[7] * y) / w;
  const gdouble turned =
      atan2 (yx * cos (angle) + yy * sin (angle), xx * cos (angle) + xy * sin (angle));

  append_real (text, x);
  append_real (text, y);
  append_real (text, point->size / 2 * sqrt (fabs (xx * yy - xy * yx)));
  append_real (text, turned < 0 ? turned + 2 * G_PI : turned);
}

/* COLMAP has sigma for a size, and radians. */
static gboolean
save_features (const GstCudaVisionColmap *self, const View *view, GError **error)
{
  g_autofree gchar *path =
      g_strdup_printf ("%s/" IMAGE_NAME ".txt", self->features, view->image.number);
  const GcvSiftKeypoint *keypoints = view->keypoints->data;
  const guint8 *descriptors = view->descriptors->data;
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "%d %d\n", view->keypoints->rows, GCV_SIFT_DESCRIPTOR_SIZE);
  for (gint i = 0; i < view->keypoints->rows; i++) {
    append_keypoint (text, &keypoints[i], view->map);
    append_descriptor (text, descriptors + (gsize) i * GCV_SIFT_DESCRIPTOR_SIZE);
  }
  return gst_cuda_vision_file_save (path, text->str, text->len, error);
}

static gboolean
save_image (const GstCudaVisionColmap *self, const View *view, GError **error)
{
  g_autofree gchar *path = g_strdup_printf ("%s/" IMAGE_NAME, self->images, view->image.number);
  g_autoptr (GcvStream) cpu = gcv_stream_new (view->pixels.device, error);
  g_auto (GcvConverter) converter = { 0 };
  GcvFrame frame = view->pixels.frame;

  return cpu && gcv_converter_to_srgb (&converter, cpu, &frame, GCV_FORMAT_RGBA, error) &&
      gst_cuda_vision_png_save (path, &frame, error);
}

/* COLMAP wants a feature in one match of a pair at most, so contested ones are left out. */
static void
append_pair (GString *text, const Image *earlier, const Image *image, const gint32 *row)
{
  g_autofree gint *claims = g_new0 (gint, earlier->features);
  const gsize start = text->len;
  gint matches = 0;

  for (gint i = 0; i < image->features; i++) {
    if (row[i] >= 0 && row[i] < earlier->features)
      claims[row[i]]++;
  }
  g_string_append_printf (text, IMAGE_NAME " " IMAGE_NAME "\n", earlier->number, image->number);
  for (gint i = 0; i < image->features; i++) {
    if (row[i] >= 0 && row[i] < earlier->features && claims[row[i]] == 1) {
      g_string_append_printf (text, "%d %d\n", row[i], i);
      matches++;
    }
  }
  g_string_append_c (text, '\n');
  if (matches == 0)
    g_string_truncate (text, start);
}

static void
save_views (gpointer data, gint begin, gint end, gint worker)
{
  const GstCudaVisionColmap *self = data;

  for (gint i = begin; i < end; i++) {
    View *view = &g_array_index (self->batch, View, i);
    const GcvArray *matrix = view->correspondence;

    if (!save_features (self, view, &view->error) || !save_image (self, view, &view->error))
      continue;
    view->matches = g_string_new (NULL);
    for (gint row = 0; matrix && row < matrix->rows; row++) {
      if (view->earlier[row].step != 0)
        append_pair (view->matches, &view->earlier[row], &view->image,
            (const gint32 *) matrix->data + (gsize) row * matrix->columns);
    }
  }
}

/* The matches come last, so that they never name a file that is missing. */
gboolean
gst_cuda_vision_colmap_flush (GstCudaVisionColmap *self, GError **error)
{
  gboolean ok = TRUE;

  gcv_parallel_for ((gint) self->batch->len, 1, save_views, self);
  for (guint i = 0; ok && i < self->batch->len; i++) {
    View *view = &g_array_index (self->batch, View, i);

    ok = view->matches &&
        gst_cuda_vision_file_append (self->matches, view->matches->str, view->matches->len, error);
    if (view->error)
      g_propagate_error (error, g_steal_pointer (&view->error));
  }
  g_array_set_size (self->batch, 0);
  return ok;
}

/* COLMAP has the first pixel's centre at (0.5, 0.5). The frame may have been moved since it was
 * analysed. */
static gboolean
find_map (const GstStructure *sift, GstVideoRectangle picture, GcvMatrix *map, GError **error)
{
  if (!gst_cuda_vision_result_get_placement (sift, map)) {
    return gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        _ ("The features cannot be saved for COLMAP. %s"),
        gst_cuda_vision_describe_lost_geometry ());
  }
  *map = gcv_matrix_multiply (gcv_matrix_shift (0.5 - picture.x, 0.5 - picture.y), *map);
  return TRUE;
}

/* Copies to the host all that saving needs, so that the buffer can go on. */
static gboolean
fill_view (GstCudaVisionColmap *self, View *view, const Content *content, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error)
{
  const gboolean has_matches =
      content->correspondence && content->correspondence->columns == view->image.features;
  GstCudaVisionMapping mapping;

  for (guint64 back = 1; back < REMEMBERED && back < content->step; back++) {
    const Image *earlier = &self->recent[(content->step - back) % REMEMBERED];

    if (earlier->step == content->step - back)
      view->earlier[back - 1] = *earlier;
  }
  if (!find_map (
          content->sift, gst_cuda_vision_buffer_get_picture (buffer, info), &view->map, error) ||
      !(view->keypoints = gcv_array_import (content->keypoints, self->cpu, error)) ||
      !(view->descriptors = gcv_array_import (content->descriptors, self->cpu, error)) ||
      (has_matches &&
          !(view->correspondence = gcv_array_import (content->correspondence, self->cpu, error))) ||
      !gst_cuda_vision_mapping_open (&mapping, buffer, info, self->cpu, GST_MAP_READ, error))
    return FALSE;

  const gboolean taken = gcv_snapshot_take (&view->pixels, self->cpu, &mapping.frame, error);
  gst_cuda_vision_mapping_close (&mapping, NULL);
  return taken;
}

static gboolean
claim_files (GstCudaVisionColmap *self, guint64 number, GError **error)
{
  g_autofree gchar *image = g_strdup_printf ("images/" IMAGE_NAME, number);
  g_autofree gchar *features = g_strdup_printf ("features/" IMAGE_NAME ".txt", number);

  return gst_cuda_vision_folder_claim (self->folder, image, error) &&
      gst_cuda_vision_folder_claim (self->folder, features, error);
}

gboolean
gst_cuda_vision_colmap_add (GstCudaVisionColmap *self, guint64 number, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error)
{
  const Content content = find_content (gst_cuda_vision_buffer_get_results (buffer));
  Image *image = &self->recent[content.step % REMEMBERED];

  if (!content.keypoints || !content.descriptors) {
    gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        _ ("The frames carry no features for colmap-location: add a cudasift and a cudamatch "
           "before cudavisionwriter."));
    return FALSE;
  }
  /* A repeat, as videorate makes them, is not another view. */
  if (content.step != 0 && image->step == content.step)
    return TRUE;

  *image = (Image){ content.step, number, content.keypoints->rows };
  View view = { .image = *image };
  if (!claim_files (self, number, error) ||
      !fill_view (self, &view, &content, buffer, info, error)) {
    view_clear (&view);
    return FALSE;
  }

  if (self->batch->len == 0)
    self->batch_start = g_get_monotonic_time ();
  g_array_append_val (self->batch, view);

  const gboolean due = (gint) self->batch->len >= gcv_get_worker_count () ||
      self->batch->len * info->size >= BATCH_BYTES ||
      g_get_monotonic_time () - self->batch_start >= BATCH_TIME_US;
  return !due || gst_cuda_vision_colmap_flush (self, error);
}
