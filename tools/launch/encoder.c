/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/encoder.h"

#define VPX_SETTINGS \
  "deadline=1 cpu-used=6 threads=8 target-bitrate=1000000000 min-quantizer=Q max-quantizer=Q"

/* Each aims at a quality and not at a bit rate, so that one default suits every frame size. Q in
 * the settings stands for offset + slope * quality. */
typedef struct
{
  const gchar *name, *settings;
  gdouble offset, slope;
} Preset;

static const Preset presets[] = {
  { "x264enc", "speed-preset=veryfast pass=qual vbv-buf-capacity=0 qp-min=0 quantizer=Q", 0, 1 },
  { "x265enc", "speed-preset=superfast option-string=crf=Q:log-level=error", 0, 1 },
  { "nvh264enc", "rc-mode=vbr const-quality=Q", 1, 1 },
  { "nvh265enc", "rc-mode=vbr const-quality=Q", 1, 1 },
  { "nvav1enc", "rc-mode=vbr const-quality=Q", 1, 1 },
  { "openh264enc", "bitrate=100000000 qp-min=Q qp-max=Q", 1, 1 },
  { "vp8enc", VPX_SETTINGS, 0, 1 },
  { "vp9enc", VPX_SETTINGS " row-mt=true", 0, 1.25 },
  { "av1enc", "cpu-used=5 end-usage=q min-quantizer=Q max-quantizer=Q", 0, 1.25 },
  { "jpegenc", "idct-method=islow quality=Q", 100, -0.5 },
};

static const Preset *
find_preset (const gchar *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (presets); i++) {
    if (g_str_equal (presets[i].name, name))
      return &presets[i];
  }
  return NULL;
}

static gboolean
takes_format (GstElementFactory *factory, GstVideoFormat format)
{
  g_autoptr (GstCaps) caps = gst_caps_new_simple (
      "video/x-raw", "format", G_TYPE_STRING, gst_video_format_to_string (format), NULL);

  return gst_element_factory_can_sink_any_caps (factory, caps);
}

gchar *
launch_encoder_pick (const gchar *names, gboolean deep)
{
  g_auto (GStrv) list = g_strsplit (names, " ", 0);

  for (gint needs_depth = deep; needs_depth >= 0; needs_depth--) {
    for (gchar **name = list; *name; name++) {
      g_autoptr (GstElementFactory) factory = gst_element_factory_find (*name);

      if (factory && (!needs_depth || takes_format (factory, GST_VIDEO_FORMAT_I420_10LE)))
        return g_strdup (*name);
    }
  }
  return NULL;
}

GstElement *
launch_encoder_new (const gchar *description, gint quality, GError **error)
{
  const gsize length = strcspn (description, " ");
  g_autofree gchar *name = g_strndup (description, length);
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GError) cause = NULL;
  const Preset *preset = find_preset (name);

  if (!factory ||
      !gst_element_factory_list_is_type (factory, GST_ELEMENT_FACTORY_TYPE_VIDEO_ENCODER)) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("GStreamer has no video encoder %s"), name);
    return NULL;
  }
  if (preset) {
    g_autofree gchar *level =
        g_strdup_printf ("%d", (gint) (preset->offset + preset->slope * quality));

    g_string_append (text, preset->settings);
    g_string_replace (text, "Q", level, 0);
  }

  g_autofree gchar *whole = g_strconcat (name, " ", text->str, description + length, NULL);
  GstElement *encoder = gst_parse_launch_full (whole, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
  if (encoder && GST_IS_PIPELINE (encoder)) {
    gst_clear_object (&encoder);
    launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("GStreamer has no video encoder %s"), description);
  } else if (!encoder) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT, "%s", cause->message);
  }
  return encoder;
}

gboolean
launch_caps_are_deep (const GstCaps *picture)
{
  GstVideoInfo info;

  return gst_video_info_from_caps (&info, picture) && GST_VIDEO_INFO_COMP_DEPTH (&info, 0) > 8;
}

static void
set_colorimetry (GstCaps *caps, const GstVideoColorimetry *tags)
{
  g_autofree gchar *text = gst_video_colorimetry_to_string (tags);

  if (text)
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, text, NULL);
}

static GstPadProbeReturn
retag (GstPad *pad, GstPadProbeInfo *info, gpointer tags)
{
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (info);
  GstCaps *caps;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (event, &caps);

  g_autoptr (GstCaps) changed = gst_caps_copy (caps);
  set_colorimetry (changed, tags);
  GST_PAD_PROBE_INFO_DATA (info) = gst_event_new_caps (changed);
  gst_event_unref (event);
  return GST_PAD_PROBE_OK;
}

/* vp9enc writes BT.2020 into the bitstream only for SDR, and FFmpeg takes the matrix from there. */
static void
tell_vp9_of_bt2020 (GstElement *encoder, const GstVideoInfo *info)
{
  GstVideoColorimetry sdr;

  gst_video_colorimetry_from_string (&sdr, GST_VIDEO_COLORIMETRY_BT2020);
  sdr.range = info->colorimetry.range;
  gst_pad_add_probe (encoder->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, retag,
      g_memdup2 (&sdr, sizeof sdr), g_free);
  gst_pad_add_probe (encoder->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, retag,
      g_memdup2 (&info->colorimetry, sizeof sdr), g_free);
}

GstCaps *
launch_caps_with_format (const GstCaps *picture, GstVideoFormat format)
{
  const GstVideoFormatInfo *to = gst_video_format_get_info (format);
  GstCaps *caps = gst_caps_copy (picture);
  GstVideoInfo from;

  gst_video_info_from_caps (&from, picture);
  GstVideoColorimetry tags = from.colorimetry;
  if (!GST_VIDEO_FORMAT_INFO_IS_YUV (to) && format != from.finfo->format) {
    tags.matrix = GST_VIDEO_FORMAT_INFO_IS_RGB (to) ? GST_VIDEO_COLOR_MATRIX_RGB : tags.matrix;
    tags.range = GST_VIDEO_COLOR_RANGE_0_255;
  } else if (GST_VIDEO_FORMAT_INFO_IS_YUV (to) && !GST_VIDEO_INFO_IS_YUV (&from)) {
    tags.matrix = tags.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ? GST_VIDEO_COLOR_MATRIX_BT2020
                                                                     : GST_VIDEO_COLOR_MATRIX_BT709;
    tags.range = GST_VIDEO_COLOR_RANGE_16_235;
  }

  gst_caps_set_features_simple (caps, NULL);
  gst_caps_set_simple (caps, "format", G_TYPE_STRING, to->name, NULL);
  set_colorimetry (caps, &tags);
  if (!GST_VIDEO_FORMAT_INFO_IS_YUV (to))
    gst_structure_remove_field (gst_caps_get_structure (caps, 0), "chroma-site");
  return caps;
}

/* The encoders with presets get 4:2:0, which every player takes. Any other, such as a lossless one,
 * gets the frames as they are if it can. */
static GstVideoFormat
choose_format (GstElementFactory *factory, const GstVideoInfo *info)
{
  const GstVideoFormat own = GST_VIDEO_INFO_FORMAT (info);
  const guint depth = GST_VIDEO_INFO_COMP_DEPTH (info, 0);
  const gboolean is_semiplanar = own == GST_VIDEO_FORMAT_NV12 || own == GST_VIDEO_FORMAT_P010_10LE;
  const gboolean is_420 = info->finfo->h_sub[1] && info->width % 2 == 0 && info->height % 2 == 0;
  const struct
  {
    GstVideoFormat format;
    gboolean wanted;
  } choices[] = {
    /* From RGB it would write a rare kind of JPEG, three times the size. */
    { is_420 ? GST_VIDEO_FORMAT_I420 : GST_VIDEO_FORMAT_Y444,
        g_str_equal (GST_OBJECT_NAME (factory), "jpegenc") },
    { own, is_semiplanar || !find_preset (GST_OBJECT_NAME (factory)) },
    { GST_VIDEO_FORMAT_I420_12LE, depth == 12 },
    { GST_VIDEO_FORMAT_I420_10LE, depth > 8 },
    { GST_VIDEO_FORMAT_P010_10LE, depth > 8 },
    { GST_VIDEO_FORMAT_I422_10LE, depth > 8 },
    { GST_VIDEO_FORMAT_I420, TRUE },
    { GST_VIDEO_FORMAT_NV12, TRUE },
    { GST_VIDEO_FORMAT_Y42B, TRUE },
    { GST_VIDEO_FORMAT_I422_10LE, TRUE },
    { GST_VIDEO_FORMAT_RGB, TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (choices); i++) {
    if (choices[i].wanted && takes_format (factory, choices[i].format))
      return choices[i].format;
  }
  return GST_VIDEO_FORMAT_UNKNOWN;
}

GstCaps *
launch_encoder_choose_caps (GstElement *encoder, const GstCaps *picture, GError **error)
{
  GstElementFactory *factory = gst_element_get_factory (encoder);
  GstVideoInfo info;

  gst_video_info_from_caps (&info, picture);
  const gint depth = (gint) GST_VIDEO_INFO_COMP_DEPTH (&info, 0);
  const GstVideoFormat format = choose_format (factory, &info);
  if (format == GST_VIDEO_FORMAT_UNKNOWN) {
    launch_fail (error, LAUNCH_BAD_ARGUMENT, _ ("%s takes none of the usual pixel formats"),
        GST_OBJECT_NAME (factory));
    return NULL;
  }

  /* Subsampled chroma needs even sides. */
  const GstVideoFormatInfo *chosen = gst_video_format_get_info (format);
  const gint width = chosen->w_sub[1] ? MAX (GST_ROUND_DOWN_2 (info.width), 2) : info.width;
  const gint height = chosen->h_sub[1] ? MAX (GST_ROUND_DOWN_2 (info.height), 2) : info.height;

  /* These know no other matrix, and decoders do not ask the container. */
  const gboolean is_jpeg = launch_is_element (encoder, "jpegenc");
  const gboolean needs_bt601 = is_jpeg || launch_is_element (encoder, "vp8enc");

  if (launch_is_element (encoder, "vp9enc") &&
      info.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT2020)
    tell_vp9_of_bt2020 (encoder, &info);

  /* NVENC takes the frames where they are. */
  if (!needs_bt601 && chosen == info.finfo && width == info.width && height == info.height &&
      gst_element_factory_can_sink_any_caps (factory, picture))
    return gst_caps_copy (picture);

  GstCaps *caps = launch_caps_with_format (picture, format);
  gst_caps_set_simple (caps, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
  if (needs_bt601 && gst_video_info_from_caps (&info, caps)) {
    info.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
    info.colorimetry.range = is_jpeg ? GST_VIDEO_COLOR_RANGE_0_255 : info.colorimetry.range;
    set_colorimetry (caps, &info.colorimetry);
  }
  if (depth > 8 && chosen->depth[0] <= 8)
    launch_post_warning (
        encoder, _ ("%s keeps only 8 of the video's %d bits"), GST_OBJECT_NAME (factory), depth);
  return caps;
}
