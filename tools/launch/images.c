/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/images.h"

#include "gst/reference/image-file.h"

#include <gst/base/gstpushsrc.h>
#include <gst/base/gsttypefindhelper.h>

#define HEADER_SIZE 65536
#define FILE_TYPE_BOX_SIZE 64

G_DECLARE_FINAL_TYPE (LaunchImages, launch_images, LAUNCH, IMAGES, GstPushSrc)

struct _LaunchImages
{
  GstPushSrc parent;

  GPtrArray *paths;
  /* 0/1 for a single file, which has its own timing if any. */
  gint fps_n, fps_d;

  /* Only a single file may have several. */
  GPtrArray *frames;
  guint next;
  GstClockTime time;
};

G_DEFINE_TYPE (LaunchImages, launch_images, GST_TYPE_PUSH_SRC)

static gboolean
contains (GMappedFile *file, gsize limit, const gchar *text)
{
  return memmem (g_mapped_file_get_contents (file), MIN (g_mapped_file_get_length (file), limit),
             text, strlen (text)) != NULL;
}

/* Motion JPEG is one image after another. So is a photograph with a gain map or a preview. */
static gboolean
is_motion_jpeg (GMappedFile *file)
{
  return !contains (file, HEADER_SIZE, "Exif") &&
      !contains (file, HEADER_SIZE, "http://ns.adobe") &&
      contains (file, G_MAXSIZE, "\xff\xd9\xff\xd8\xff");
}

gboolean
launch_is_image (const gchar *path)
{
  g_autoptr (GMappedFile) file =
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new (path, FALSE, NULL) : NULL;

  if (!file || g_mapped_file_get_length (file) == 0)
    return FALSE;

  /* GStreamer is asked first, as that spares a video the loading of the image library. */
  g_autoptr (GstCaps) caps =
      gst_type_find_helper_for_data (NULL, (const guint8 *) g_mapped_file_get_contents (file),
          MIN (g_mapped_file_get_length (file), HEADER_SIZE), NULL);
  const gchar *type = caps ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "";

  if (g_str_has_prefix (type, "image/"))
    return !g_str_equal (type, "image/jpeg") || !is_motion_jpeg (file);
  /* HEIC and AVIF are MP4 files with the brand mif1. */
  if (g_str_has_prefix (type, "video/") || g_str_has_prefix (type, "application/"))
    return contains (file, FILE_TYPE_BOX_SIZE, "mif1");
  return gst_cuda_vision_image_file_probe (path);
}

static GstSample *
read_next (LaunchImages *self, GError **error)
{
  if (self->fps_n > 0)
    return self->next < self->paths->len
        ? gst_cuda_vision_image_file_read (
              self->paths->pdata[self->next], GST_CUDA_VISION_IMAGE_COLOURS, NULL, error)
        : NULL;
  if (!self->frames)
    self->frames = gst_cuda_vision_image_file_read_frames (self->paths->pdata[0], error);
  return self->frames && self->frames->len > 0 ? g_ptr_array_steal_index (self->frames, 0) : NULL;
}

static GstClockTime
get_time (const LaunchImages *self, guint image)
{
  return gst_util_uint64_scale (image, GST_SECOND * self->fps_d, self->fps_n);
}

static GstFlowReturn
launch_images_create (GstPushSrc *source, GstBuffer **buffer)
{
  LaunchImages *self = LAUNCH_IMAGES (source);
  g_autoptr (GError) cause = NULL, error = NULL;
  g_autoptr (GstSample) sample = read_next (self, &cause);

  if (cause) {
    launch_fail (&error, LAUNCH_BAD_ARGUMENT, "%s", cause->message);
    launch_post_error (self, error);
    return GST_FLOW_ERROR;
  }
  if (!sample)
    return GST_FLOW_EOS;

  g_autoptr (GstCaps) caps = gst_caps_copy (gst_sample_get_caps (sample));
  gst_caps_set_simple (caps, "framerate", GST_TYPE_FRACTION, self->fps_n, self->fps_d, NULL);
  if (!gst_base_src_set_caps (GST_BASE_SRC (self), caps))
    return GST_FLOW_NOT_NEGOTIATED;

  *buffer = gst_buffer_copy (gst_sample_get_buffer (sample));
  GST_BUFFER_PTS (*buffer) = self->time;
  self->next++;
  if (self->fps_n > 0)
    GST_BUFFER_DURATION (*buffer) = get_time (self, self->next) - self->time;
  if (GST_BUFFER_DURATION_IS_VALID (*buffer))
    self->time += GST_BUFFER_DURATION (*buffer);
  return GST_FLOW_OK;
}

/* Each image brings its caps. */
static gboolean
launch_images_negotiate (GstBaseSrc *source)
{
  return TRUE;
}

static gboolean
launch_images_query (GstBaseSrc *source, GstQuery *query)
{
  LaunchImages *self = LAUNCH_IMAGES (source);

  if (GST_QUERY_TYPE (query) != GST_QUERY_DURATION || self->fps_n == 0)
    return GST_BASE_SRC_CLASS (launch_images_parent_class)->query (source, query);

  GstFormat format;
  gst_query_parse_duration (query, &format, NULL);
  if (format == GST_FORMAT_TIME)
    gst_query_set_duration (query, format, (gint64) get_time (self, self->paths->len));
  return format == GST_FORMAT_TIME;
}

static void
launch_images_finalize (GObject *object)
{
  g_ptr_array_unref (LAUNCH_IMAGES (object)->paths);
  g_clear_pointer (&LAUNCH_IMAGES (object)->frames, g_ptr_array_unref);
  G_OBJECT_CLASS (launch_images_parent_class)->finalize (object);
}

static void
launch_images_class_init (LaunchImagesClass *klass)
{
  static GstStaticPadTemplate src =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw"));

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src);
  G_OBJECT_CLASS (klass)->finalize = launch_images_finalize;
  GST_BASE_SRC_CLASS (klass)->negotiate = launch_images_negotiate;
  GST_BASE_SRC_CLASS (klass)->query = launch_images_query;
  GST_PUSH_SRC_CLASS (klass)->create = launch_images_create;
}

static void
launch_images_init (LaunchImages *self)
{
  self->paths = g_ptr_array_new_with_free_func (g_free);
  self->fps_d = 1;
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
}

/* 9.png comes before 10.png, in every locale. */
static gint
compare_names (gconstpointer a, gconstpointer b)
{
  const gchar *left = *(const gchar *const *) a, *right = *(const gchar *const *) b;
  g_autofree gchar *left_text = g_utf8_make_valid (left, -1),
                   *right_text = g_utf8_make_valid (right, -1);
  g_autofree gchar *left_key = g_utf8_collate_key_for_filename (left_text, -1);
  g_autofree gchar *right_key = g_utf8_collate_key_for_filename (right_text, -1);
  const gint order = strcmp (left_key, right_key);

  return order ? order : strcmp (left, right);
}

static gboolean
list_folder (LaunchImages *self, const gchar *path, LaunchFiles *files, GError **error)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, error);
  const gchar *name;

  if (!folder)
    return FALSE;
  while ((name = g_dir_read_name (folder))) {
    g_autofree gchar *file = g_build_filename (path, name, NULL);

    if (name[0] == '.' || g_file_test (file, G_FILE_TEST_IS_DIR) || launch_is_staged_name (name))
      continue;
    if (!launch_is_image (file))
      launch_post_warning (self, _ ("%s is not an image, and is left out"), file);
    else if (launch_files_add_input (files, file, error))
      g_ptr_array_add (self->paths, g_steal_pointer (&file));
    else
      return FALSE;
  }
  g_ptr_array_sort (self->paths, compare_names);
  return self->paths->len > 0 ||
      launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("there are no images in %s"), path);
}

GstElement *
launch_images_add (GstBin *bin, const gchar *path, gdouble rate, LaunchFiles *files, GError **error)
{
  LaunchImages *self = g_object_new (launch_images_get_type (), NULL);

  gst_bin_add (bin, GST_ELEMENT (self));
  if (!g_file_test (path, G_FILE_TEST_IS_DIR)) {
    g_ptr_array_add (self->paths, g_strdup (path));
    return GST_ELEMENT (self);
  }
  gst_util_double_to_fraction (rate, &self->fps_n, &self->fps_d);
  return list_folder (self, path, files, error) ? GST_ELEMENT (self) : NULL;
}
