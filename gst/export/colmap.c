/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/converter.h"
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
#define REMEMBERED (GCV_TRACKER_MAX_WINDOW + 1)

typedef struct
{
  /* cudamatch's, or 0. */
  guint64 step;
  guint64 number;
  gint features;
} Image;

struct _GstCudaVisionColmap
{
  GstCudaVisionFolder *folder;
  gchar *images, *features;
  GstCudaVisionFile *matches;
  /* For reading pixels. */
  GcvStream *cpu;
  /* By step, modulo the length. */
  Image recent[REMEMBERED];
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
colmap_free (GstCudaVisionColmap *self)
{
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
  const gboolean ok = gst_cuda_vision_file_close (self->matches, error);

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

/* COLMAP has the first pixel's centre at (0.5, 0.5), sigma for a size, and radians. The frame may
 * have been moved since it was analysed. */
static gboolean
save_features (const gchar *path, const Content *content, GstVideoRectangle picture, GError **error)
{
  const GcvSiftKeypoint *keypoints = gcv_array_read (content->keypoints, error);
  const guint8 *descriptors = keypoints ? gcv_array_read (content->descriptors, error) : NULL;
  g_autoptr (GString) text = g_string_new (NULL);
  GcvMatrix placement;

  if (!descriptors)
    return FALSE;
  if (!gst_cuda_vision_result_get_placement (content->sift, &placement)) {
    return gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        _ ("The features cannot be saved for COLMAP. %s"),
        gst_cuda_vision_describe_lost_geometry ());
  }

  const GcvMatrix map =
      gcv_matrix_multiply (gcv_matrix_shift (0.5 - picture.x, 0.5 - picture.y), placement);
  g_string_printf (text, "%d %d\n", content->keypoints->rows, GCV_SIFT_DESCRIPTOR_SIZE);
  for (gint i = 0; i < content->keypoints->rows; i++) {
    append_keypoint (text, &keypoints[i], map);
    append_descriptor (text, descriptors + (gsize) i * GCV_SIFT_DESCRIPTOR_SIZE);
  }
  return gst_cuda_vision_file_save (path, text->str, text->len, error);
}

static gboolean
save_image (GstCudaVisionColmap *self, const gchar *path, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error)
{
  GstCudaVisionMapping mapping;

  if (!gst_cuda_vision_mapping_open (&mapping, buffer, info, self->cpu, GST_MAP_READ, error))
    return FALSE;

  g_auto (GcvConverter) converter = { 0 };
  const gboolean ok =
      gcv_converter_to_srgb (&converter, self->cpu, &mapping.frame, GCV_FORMAT_RGBA, error) &&
      gst_cuda_vision_png_save (path, &mapping.frame, error);
  gst_cuda_vision_mapping_close (&mapping, NULL);
  return ok;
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

static gboolean
save_matches (GstCudaVisionColmap *self, const Image *image, GcvArray *matrix, GError **error)
{
  const gint32 *rows = gcv_array_read (matrix, error);
  g_autoptr (GString) text = g_string_new (NULL);

  if (!rows)
    return FALSE;
  for (guint64 back = 1; back <= (guint64) matrix->rows && back < image->step; back++) {
    const Image *earlier = &self->recent[(image->step - back) % REMEMBERED];

    if (earlier->step == image->step - back)
      append_pair (text, earlier, image, rows + (back - 1) * matrix->columns);
  }
  return gst_cuda_vision_file_append (self->matches, text->str, text->len, error);
}

static gboolean
claim_files (GstCudaVisionColmap *self, guint64 number, GError **error)
{
  g_autofree gchar *image = g_strdup_printf ("images/" IMAGE_NAME, number);
  g_autofree gchar *features = g_strdup_printf ("features/" IMAGE_NAME ".txt", number);

  return gst_cuda_vision_folder_claim (self->folder, image, error) &&
      gst_cuda_vision_folder_claim (self->folder, features, error);
}

/* The matches come last, so that they never name a file that is missing. */
gboolean
gst_cuda_vision_colmap_add (GstCudaVisionColmap *self, guint64 number, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error)
{
  const Content content = find_content (gst_cuda_vision_buffer_get_results (buffer));
  g_autofree gchar *image_path = g_strdup_printf ("%s/" IMAGE_NAME, self->images, number);
  g_autofree gchar *features_path =
      g_strdup_printf ("%s/" IMAGE_NAME ".txt", self->features, number);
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
  return claim_files (self, number, error) &&
      save_features (
          features_path, &content, gst_cuda_vision_buffer_get_picture (buffer, info), error) &&
      save_image (self, image_path, buffer, info, error) &&
      (!content.correspondence || content.correspondence->columns != image->features ||
          save_matches (self, image, content.correspondence, error));
}
