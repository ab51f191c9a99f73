/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Soft brushes, scaling and JPEG leave colours that nobody chose. They show themselves by lying
 * among several others, whereas a chosen one mostly has at most one other beside it: it is pure. */
#include "gst/reference/objects-file.h"

#include "cuda/core/error.h"
#include "gst/reference/image-file.h"

#include <glib/gi18n-lib.h>

/* In a picture with blends, colours are one if they are within the brightest over this. */
#define TOLERANCE_DIVISOR 8
/* There, an object needs this many pure pixels, besides most of its own. */
#define MIN_PURE 16
/* How far a blend looks for the colours that it was mixed from. */
#define BLEND_REACH 3

/* Red, green and blue in 16 bits each, from the lowest up. */
typedef guint64 Colour;

typedef struct
{
  Colour colour;
  gint pixels, pure_pixels;
  /* Of the nearest in the palette. */
  gint label;
} Swatch;

typedef struct
{
  gint width, height;
  Colour *colours;
  guint8 *pure;
  /* From a colour to its Swatch. */
  GHashTable *swatches;
  /* The chosen colours, in order, so black is first. */
  GArray *palette;
  gint tolerance;
} Picture;

static void
picture_clear (Picture *self)
{
  g_free (self->colours);
  g_free (self->pure);
  g_clear_pointer (&self->swatches, g_hash_table_unref);
  g_clear_pointer (&self->palette, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Picture, picture_clear)

static gint
get_distance (Colour first, Colour second)
{
  gint most = 0;

  for (gint shift = 0; shift < 48; shift += 16)
    most = MAX (most, ABS ((guint16) (first >> shift) - (guint16) (second >> shift)));
  return most;
}

static guint
get_sample (const GstVideoFrame *frame, gint component, gint x, gint y)
{
  const guint8 *at = GST_VIDEO_FRAME_COMP_DATA (frame, component) +
      (gsize) y * GST_VIDEO_FRAME_COMP_STRIDE (frame, component) +
      (gsize) x * GST_VIDEO_FRAME_COMP_PSTRIDE (frame, component);

  return GST_VIDEO_FRAME_COMP_DEPTH (frame, component) > 8 ? GST_READ_UINT16_LE (at) : *at;
}

/* What is under half as opaque as the most opaque pixel is background, as a layer may have been
 * saved at any opacity. Black is paint too if there is no other, and some background. */
static void
read_colours (Picture *self, const GstVideoFrame *frame)
{
  const gboolean has_alpha = GST_VIDEO_INFO_HAS_ALPHA (&frame->info);
  const gboolean is_grey = GST_VIDEO_INFO_IS_GRAY (&frame->info);
  const gint width = self->width, pixels = width * self->height;
  g_autofree guint8 *visible = g_malloc (pixels);
  gboolean has_holes = FALSE, has_colour = FALSE;
  guint opaque = 1;

  for (gint i = 0; has_alpha && i < pixels; i++)
    opaque = MAX (opaque, get_sample (frame, GST_VIDEO_COMP_A, i % width, i / width));
  for (gint i = 0; i < pixels; i++) {
    visible[i] =
        !has_alpha || 2 * get_sample (frame, GST_VIDEO_COMP_A, i % width, i / width) >= opaque;
    for (gint c = 0; visible[i] && c < 3; c++)
      self->colours[i] |= (Colour) get_sample (frame, is_grey ? 0 : c, i % width, i / width)
          << 16 * c;
    has_holes |= !visible[i];
    has_colour |= self->colours[i] != 0;
  }
  for (gint i = 0; has_holes && !has_colour && i < pixels; i++)
    self->colours[i] = visible[i];
}

static gboolean
is_pure (const Picture *self, gint x, gint y)
{
  const Colour own = self->colours[y * self->width + x];
  Colour other = own;

  for (gint v = MAX (y - 1, 0); v <= MIN (y + 1, self->height - 1); v++) {
    for (gint u = MAX (x - 1, 0); u <= MIN (x + 1, self->width - 1); u++) {
      const Colour colour = self->colours[v * self->width + u];

      if (colour != own && other != own && colour != other)
        return FALSE;
      other = colour == own ? other : colour;
    }
  }
  return TRUE;
}

/* GLib's hash of 64 bits may leave out the upper half, which is blue. */
static guint
hash_colour (gconstpointer colour)
{
  return (guint) (*(const Colour *) colour * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> 32);
}

static void
count_colours (Picture *self)
{
  Swatch *swatch = NULL;

  self->swatches = g_hash_table_new_full (hash_colour, g_int64_equal, g_free, NULL);
  for (gint i = 0; i < self->width * self->height; i++) {
    if ((!swatch || swatch->colour != self->colours[i]) &&
        !(swatch = g_hash_table_lookup (self->swatches, &self->colours[i]))) {
      swatch = g_new0 (Swatch, 1);
      swatch->colour = self->colours[i];
      g_hash_table_add (self->swatches, swatch);
    }
    self->pure[i] = (guint8) is_pure (self, i % self->width, i / self->width);
    swatch->pixels++;
    swatch->pure_pixels += self->pure[i];
  }
}

static gint
compare_colours (gconstpointer a, gconstpointer b)
{
  const Colour first = *(const Colour *) a, second = *(const Colour *) b;

  return (first > second) - (first < second);
}

static gint
compare_purest_first (gconstpointer a, gconstpointer b)
{
  const Swatch *first = a, *second = b;

  return first->pure_pixels != second->pure_pixels ? second->pure_pixels - first->pure_pixels
                                                   : compare_colours (a, b);
}

static gint
get_distance_to_label (const Picture *self, Colour colour, gint label)
{
  return get_distance (colour, g_array_index (self->palette, Colour, label));
}

static gint
find_nearest (const Picture *self, Colour colour)
{
  gint nearest = 0;

  for (gint label = 1; label < (gint) self->palette->len; label++) {
    if (get_distance_to_label (self, colour, label) < get_distance_to_label (self, colour, nearest))
      nearest = label;
  }
  return nearest;
}

/* Stops at one colour too many. Returns how many pixels have a chosen colour, or nearly. */
static gint
choose_palette (Picture *self, gint max_count)
{
  g_autoptr (GList) swatches =
      g_list_sort (g_hash_table_get_keys (self->swatches), compare_purest_first);
  const Colour black = 0;
  gboolean has_blends = FALSE;
  gint brightest = 0, explained = 0;

  for (const GList *item = swatches; item; item = item->next) {
    const Swatch *swatch = item->data;

    has_blends |= 2 * swatch->pure_pixels < swatch->pixels;
    brightest = MAX (brightest, get_distance (swatch->colour, black));
  }
  /* Small values are numbers, and not dark paint. */
  self->tolerance = has_blends && brightest > max_count ? brightest / TOLERANCE_DIVISOR : 0;
  self->palette = g_array_new (FALSE, FALSE, sizeof (Colour));
  g_array_append_val (self->palette, black);
  for (const GList *item = swatches; item && (gint) self->palette->len <= max_count + 1;
       item = item->next) {
    const Swatch *swatch = item->data;
    const gboolean is_paint = self->tolerance == 0 || self->palette->len == 1 ||
        (swatch->pure_pixels >= MIN_PURE && 2 * swatch->pure_pixels >= swatch->pixels);

    if (is_paint &&
        get_distance_to_label (self, swatch->colour, find_nearest (self, swatch->colour)) >
            self->tolerance)
      g_array_append_val (self->palette, swatch->colour);
  }
  g_array_sort (self->palette, compare_colours);

  for (const GList *item = swatches; item; item = item->next) {
    Swatch *swatch = item->data;

    swatch->label = find_nearest (self, swatch->colour);
    if (get_distance_to_label (self, swatch->colour, swatch->label) <= self->tolerance)
      explained += swatch->pixels;
  }
  return explained;
}

static gint
get_nearest_label (const Picture *self, gint index)
{
  return ((const Swatch *) g_hash_table_lookup (self->swatches, &self->colours[index]))->label;
}

/* A blend of two colours may look like a third, so it takes the nearest of those around it. */
static gint
get_label (const Picture *self, gint x, gint y)
{
  const gint index = y * self->width + x;
  const Colour own = self->colours[index];
  gint best = 0;

  if (self->pure[index] || self->tolerance == 0 || self->palette->len == 2)
    return get_nearest_label (self, index);

  gboolean found = FALSE;
  for (gint v = MAX (y - BLEND_REACH, 0); v <= MIN (y + BLEND_REACH, self->height - 1); v++) {
    for (gint u = MAX (x - BLEND_REACH, 0); u <= MIN (x + BLEND_REACH, self->width - 1); u++) {
      const gint label =
          self->pure[v * self->width + u] ? get_nearest_label (self, v * self->width + u) : 0;

      found |= label > 0;
      if (get_distance_to_label (self, own, label) < get_distance_to_label (self, own, best))
        best = label;
    }
  }
  return found ? best : get_nearest_label (self, index);
}

static gboolean
refuse (const gchar *location, const gchar *reason, GError **error)
{
  g_autofree gchar *shown = g_filename_display_name (location);

  return gcv_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      _ ("\"%s\" is not a picture of objects. %s"), shown, reason);
}

static gboolean
find_palette (Picture *self, const gchar *location, gint max_count, GError **error)
{
  const gint pixels = self->width * self->height;
  const gint explained = choose_palette (self, max_count);
  g_autofree gchar *too_many =
      g_strdup_printf (_ ("It has more than %d colours besides black."), max_count);
  gboolean has_background = FALSE;

  for (gint i = 0; i < pixels && !has_background; i++)
    has_background = get_distance (self->colours[i], 0) <= self->tolerance;
  if (self->palette->len == 1)
    return refuse (location, _ ("It is all black or transparent."), error);
  if (has_background && (gint) self->palette->len > max_count + 1)
    return refuse (location, too_many, error);
  return (has_background && explained >= pixels - pixels / 4) ||
      refuse (location,
          _ ("Paint each object in one colour, and leave the rest black or transparent."), error);
}

GstCudaVisionObjectsPicture *
gst_cuda_vision_objects_file_read (
    const gchar *location, gint max_count, GstPad *pad, GError **error)
{
  g_autoptr (GstSample) sample =
      gst_cuda_vision_image_file_read (location, GST_CUDA_VISION_IMAGE_VALUES, pad, error);
  g_auto (Picture) picture = { 0 };
  GstVideoFrame frame;
  GstVideoInfo info;

  if (!sample)
    return NULL;
  gst_video_info_from_caps (&info, gst_sample_get_caps (sample));
  if (!gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ))
    g_return_val_if_reached (NULL);

  const gint pixels = info.width * info.height;
  picture =
      (Picture){ info.width, info.height, g_new0 (Colour, pixels), .pure = g_malloc0 (pixels) };
  read_colours (&picture, &frame);
  gst_video_frame_unmap (&frame);
  count_colours (&picture);
  if (!find_palette (&picture, location, max_count, error))
    return NULL;

  GstCudaVisionObjectsPicture *objects = g_malloc (sizeof *objects + pixels);
  objects->width = info.width;
  objects->height = info.height;
  objects->count = (gint) picture.palette->len - 1;
  for (gint i = 0; i < pixels; i++)
    objects->labels[i] = (guint8) get_label (&picture, i % info.width, i / info.width);
  return objects;
}
