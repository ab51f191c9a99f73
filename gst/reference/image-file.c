/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/reference/image-file.h"

#include "cuda/image/frame.h"
#include "gst/reference/image-sample.h"
#include "gst/reference/vips.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <png.h>
#include <stdio.h>

#define POLL_INTERVAL_US 5000
#define LOADER_PREFIX "VipsForeignLoad"
#define READ_OPTIONS "access=sequential,fail_on=error"

typedef struct
{
  const GstCudaVisionVips *vips;
  gchar *shown;
  FILE *file;
  /* Names the open file, so that nothing in its own name is taken for a format or an option. */
  gchar *path;
  const gchar *loader;
  GObject *decoded, *image;
} Reader;

/* Shared with the thread that reads, which may outlive the caller's interest. */
typedef struct
{
  gchar *location;
  GstCudaVisionImageUse use;
  GAsyncQueue *done;
  GstSample *sample;
  GError *error;
} Request;

static void
reader_clear (Reader *self)
{
  /* Or libvips's cache would keep the pixels. */
  if (self->decoded)
    self->vips->image_invalidate_all (self->decoded);
  g_clear_object (&self->image);
  g_clear_object (&self->decoded);
  g_clear_pointer (&self->file, fclose);
  g_free (self->path);
  g_free (self->shown);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static gboolean
loader_is (const Reader *self, const gchar *kind)
{
  return self->loader && g_str_has_prefix (self->loader + strlen (LOADER_PREFIX), kind);
}

static gboolean
fail_to_decode (const Reader *self, const gchar *reason, GError **error)
{
  g_autofree gchar *details = self->vips->error_buffer_copy ();

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
      _ ("\"%s\" could not be read as a picture. %s"), self->shown,
      reason ? reason : g_strstrip (g_strdelimit (details, "\n", ' ')));
  return FALSE;
}

/* libvips also has loaders for documents and drawings, and ImageMagick for all else. */
static GObject *
load_header (Reader *self)
{
  static const gchar *const rasters[] = { "Jpeg", "Png", "Spng", "Tiff", "Webp", "Nsgif", "Heif",
    "Jxl", "Jp2k", "Ppm", "Openexr", "Rad" };
  g_autofree gchar *as_bmp = g_strconcat ("BMP:", self->path, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (rasters); i++) {
    if (loader_is (self, rasters[i]))
      return gst_cuda_vision_vips_run (self->loader, "filename", self->path, READ_OPTIONS);
  }
  if (!loader_is (self, "Magick"))
    return NULL;
  return gst_cuda_vision_vips_run (self->loader, "filename", as_bmp, "memory");
}

static gboolean
reader_open (Reader *self, const gchar *location, GError **error)
{
  self->shown = g_filename_display_name (location);
  if (!g_file_test (location, G_FILE_TEST_IS_REGULAR)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        _ ("There is no file \"%s\"."), self->shown);
    return FALSE;
  }
  if (!(self->vips = gst_cuda_vision_vips_get (error)))
    return FALSE;
  if (!(self->file = fopen (location, "rbe")))
    return fail_to_decode (self, g_strerror (errno), error);

  self->path = g_strdup_printf ("/proc/self/fd/%d", fileno (self->file));
  self->loader = self->vips->foreign_find_load (self->path);
  if ((self->image = load_header (self)))
    return TRUE;
  return fail_to_decode (self,
      self->loader && !loader_is (self, "Magick")
          ? NULL
          : _ ("It must be a PNG, JPEG, TIFF, WebP, GIF, BMP, PNM, AVIF, HEIC, JPEG XL, JPEG 2000, "
               "EXR or Radiance file."),
      error);
}

static gboolean
check_size (const Reader *self, GError **error)
{
  gint width, height;

  g_object_get (self->image, "width", &width, "height", &height, NULL);
  if (MAX (width, height) <= GCV_MAX_FRAME_SIDE &&
      width * height <= GCV_MAX_SQUARE_SIDE * GCV_MAX_SQUARE_SIDE)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      _ ("\"%s\" is %dx%d. The limit is the area of %dx%d, with sides up to %d."), self->shown,
      width, height, GCV_MAX_SQUARE_SIDE, GCV_MAX_SQUARE_SIDE, GCV_MAX_FRAME_SIDE);
  return FALSE;
}

static gboolean
has (const Reader *self, const gchar *property, const gchar *nick)
{
  return g_str_equal (gst_cuda_vision_vips_get_nick (self->image, property), nick);
}

static gboolean
apply (Reader *self, const gchar *operation, const gchar *options)
{
  GObject *output = gst_cuda_vision_vips_run (operation, "in", self->image, options);

  if (output) {
    g_object_unref (self->image);
    self->image = output;
  }
  return output != NULL;
}

static void
ignore_png_warning (png_structp png, png_const_charp message)
{
}

/* libvips does not pass on a PNG's gamma. Returns 0 for sRGB or near it, and for the 1.961 that
 * FFmpeg writes for BT.709's curve, which counts as sRGB's in video too. */
static gdouble
read_png_gamma (FILE *file)
{
  png_structp png =
      png_create_read_struct (PNG_LIBPNG_VER_STRING, NULL, ignore_png_warning, ignore_png_warning);
  png_infop info = png_create_info_struct (png);
  volatile gdouble gamma = 0;
  gdouble stated;

  if (png && info && setjmp (png_jmpbuf (png)) == 0) {
    png_init_io (png, file);
    png_read_info (png, info);
    if (png_get_gAMA (png, info, &stated) && fabs (1 / stated - 2.2) > 0.1 &&
        fabs (1 / stated - 1.961) > 0.005)
      gamma = 1 / stated;
  }
  png_destroy_read_struct (&png, &info, NULL);
  return gamma;
}

/* Leaves upright grey or RGB, of bytes, 16-bit words or floats. */
static gboolean
normalise (Reader *self, GstCudaVisionImageUse use, gdouble *gamma)
{
  if (!(self->decoded = gst_cuda_vision_vips_decode (self->image)))
    return FALSE;
  g_set_object (&self->image, self->decoded);
  if (has (self, "coding", "rad") && !apply (self, "rad2float", NULL))
    return FALSE;

  const gboolean is_light = has (self, "format", "float") || has (self, "format", "double");
  const gboolean has_profile = self->vips->image_get_typeof (self->image, "icc-profile-data") != 0;
  if (has (self, "interpretation", "cmyk") || has (self, "interpretation", "lab") ||
      has (self, "interpretation", "labs") || has (self, "coding", "labq")) {
    if (!apply (self, "colourspace", "space=srgb"))
      return FALSE;
  } else if (use == GST_CUDA_VISION_IMAGE_COLOURS && has_profile && !is_light) {
    /* As in a viewer, a broken profile is ignored. */
    if (!apply (self, "icc_transform",
            has (self, "format", "uchar") ? "output_profile=srgb,embedded,depth=8"
                                          : "output_profile=srgb,embedded,depth=16"))
      g_free (self->vips->error_buffer_copy ());
  } else if (use == GST_CUDA_VISION_IMAGE_COLOURS &&
      (loader_is (self, "Png") || loader_is (self, "Spng"))) {
    *gamma = read_png_gamma (self->file);
  }

  if (!has (self, "format", "uchar") &&
      !apply (self, "cast", is_light ? "format=float" : "format=ushort"))
    return FALSE;
  return apply (self, "autorot", NULL);
}

static GstSample *
read_sample (const gchar *location, GstCudaVisionImageUse use, GError **error)
{
  g_auto (Reader) reader = { 0 };
  GstCudaVisionPixels pixels = { 0 };
  g_autofree gpointer samples = NULL;
  gsize size = 0;

  if (!reader_open (&reader, location, error) || !check_size (&reader, error))
    return NULL;
  if (!normalise (&reader, use, &pixels.gamma) ||
      !(samples = reader.vips->image_write_to_memory (reader.image, &size))) {
    fail_to_decode (&reader, NULL, error);
    return NULL;
  }

  g_object_get (
      reader.image, "width", &pixels.width, "height", &pixels.height, "bands", &pixels.bands, NULL);
  pixels.samples = samples;
  pixels.sample_size = (gint) (size / pixels.width / pixels.height / pixels.bands);

  GstSample *sample = gst_cuda_vision_pixels_to_sample (&pixels);
  if (!sample)
    fail_to_decode (&reader, g_strerror (ENOMEM), error);
  else if (loader_is (&reader, "Jpeg"))
    gst_sample_set_info (sample, gst_structure_new_empty (GST_CUDA_VISION_IMAGE_LOSSY));
  return sample;
}

/* Its acTL chunk comes before the pixels. libvips would give the first frame alone. */
static gboolean
is_animated_png (const Reader *self)
{
  guint8 chunk[8];
  glong skip = sizeof chunk;

  if (!loader_is (self, "Png") && !loader_is (self, "Spng"))
    return FALSE;
  while (fseek (self->file, skip, SEEK_CUR) == 0 &&
      fread (chunk, sizeof chunk, 1, self->file) == 1 && memcmp (chunk + 4, "IDAT", 4) != 0) {
    if (memcmp (chunk + 4, "acTL", 4) == 0)
      return TRUE;
    skip = (glong) GST_READ_UINT32_BE (chunk) + 4;
  }
  return FALSE;
}

/* libvips gives the frames as one tall image of bytes. */
static gboolean
read_animation (Reader *self, GPtrArray *frames)
{
  g_autoptr (GObject) loaded =
      gst_cuda_vision_vips_run (self->loader, "filename", self->path, READ_OPTIONS ",n=-1");
  g_autoptr (GObject) all = loaded ? gst_cuda_vision_vips_decode (loaded) : NULL;
  GstCudaVisionPixels pixels = { .sample_size = 1 };
  gsize size = 0;
  g_autofree guint8 *samples = all ? self->vips->image_write_to_memory (all, &size) : NULL;
  gint *delays = NULL, count = 0;

  if (!samples)
    return FALSE;
  g_object_get (all, "width", &pixels.width, "bands", &pixels.bands, NULL);
  pixels.height = self->vips->image_get_page_height (all);
  self->vips->image_get_array_int (all, "delay", &delays, &count);

  const gsize frame_size = (gsize) pixels.width * pixels.height * pixels.bands;
  for (gsize i = 0; i < size / frame_size; i++) {
    pixels.samples = samples + i * frame_size;

    GstSample *sample = gst_cuda_vision_pixels_to_sample (&pixels);
    if (!sample)
      return FALSE;
    /* As in browsers, 10 ms or less stands for 100. */
    gst_sample_get_buffer (sample)->duration =
        GST_MSECOND * (i < (gsize) count && delays[i] > 10 ? delays[i] : 100);
    g_ptr_array_add (frames, sample);
  }
  return TRUE;
}

GPtrArray *
gst_cuda_vision_image_file_read_frames (const gchar *location, GError **error)
{
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
  g_auto (Reader) reader = { 0 };
  gint *delays, count = 0;

  if (!reader_open (&reader, location, error) || !check_size (&reader, error))
    return NULL;
  if (is_animated_png (&reader)) {
    fail_to_decode (&reader, _ ("It is an animated PNG: convert it to a video."), error);
    return NULL;
  }
  if (reader.vips->image_get_typeof (reader.image, "delay"))
    reader.vips->image_get_array_int (reader.image, "delay", &delays, &count);
  if (count > 1)
    return read_animation (&reader, frames) || fail_to_decode (&reader, NULL, error)
        ? g_steal_pointer (&frames)
        : NULL;

  GstSample *sample = read_sample (location, GST_CUDA_VISION_IMAGE_COLOURS, error);
  if (!sample)
    return NULL;
  g_ptr_array_add (frames, sample);
  return g_steal_pointer (&frames);
}

gboolean
gst_cuda_vision_image_file_probe (const gchar *location)
{
  g_auto (Reader) reader = { 0 };

  return reader_open (&reader, location, NULL);
}

static void
request_clear (gpointer data)
{
  Request *request = data;

  g_free (request->location);
  g_async_queue_unref (request->done);
  g_clear_pointer (&request->sample, gst_sample_unref);
  g_clear_error (&request->error);
}

static gpointer
serve_request (gpointer data)
{
  Request *request = data;

  request->sample = read_sample (request->location, request->use, &request->error);
  g_async_queue_push (request->done, request);
  g_atomic_rc_box_release_full (request, request_clear);
  return NULL;
}

static gboolean
is_flushing (GstPad *pad)
{
  GST_OBJECT_LOCK (pad);
  const gboolean flushing = GST_PAD_IS_FLUSHING (pad);
  GST_OBJECT_UNLOCK (pad);
  return flushing;
}

GstSample *
gst_cuda_vision_image_file_read (
    const gchar *location, GstCudaVisionImageUse use, GstPad *pad, GError **error)
{
  if (!pad)
    return read_sample (location, use, error);

  Request *request = g_atomic_rc_box_new0 (Request);
  GstSample *sample = NULL;
  gboolean done = FALSE;

  *request = (Request){ g_strdup (location), use, .done = g_async_queue_new () };
  g_thread_unref (g_thread_new ("image-file", serve_request, g_atomic_rc_box_acquire (request)));
  while (!done && !is_flushing (pad))
    done = g_async_queue_timeout_pop (request->done, POLL_INTERVAL_US) != NULL;

  if (!done)
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_PAD, "The pad is flushing.");
  else if (!(sample = g_steal_pointer (&request->sample)))
    g_propagate_error (error, g_steal_pointer (&request->error));
  g_atomic_rc_box_release_full (request, request_clear);
  return sample;
}
