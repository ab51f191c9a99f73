/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/colour.h"

#include <gst/codecparsers/gsth264parser.h>
#include <gst/codecparsers/gsth265parser.h>
#include <gst/video/video.h>

/* Where the first length of a parameter set is in avcC, and the first array of them in hvcC. */
#define AVCC_SETS 6
#define HVCC_ARRAYS 23
#define HVCC_ARRAY_HEADER 3
#define LENGTH_SIZE 2

/* The two codecs' VUI have these fields in common. */
#define READ_VUI(vui, tags) \
  G_STMT_START \
  { \
    if ((vui).video_signal_type_present_flag) \
      (tags)->range = (vui).video_full_range_flag ? GST_VIDEO_COLOR_RANGE_0_255 \
                                                  : GST_VIDEO_COLOR_RANGE_16_235; \
    if ((vui).colour_description_present_flag) { \
      (tags)->matrix = gst_video_color_matrix_from_iso ((vui).matrix_coefficients); \
      (tags)->transfer = gst_video_transfer_function_from_iso ((vui).transfer_characteristics); \
      (tags)->primaries = gst_video_color_primaries_from_iso ((vui).colour_primaries); \
    } \
  } \
  G_STMT_END

static void
read_h264 (const GstMapInfo *bytes, gboolean is_record, GstVideoColorimetry *tags)
{
  GstH264NalParser *parser = gst_h264_nal_parser_new ();
  GstH264NalUnit unit;
  GstH264SPS sps;

  for (guint at = is_record ? AVCC_SETS : 0; at < bytes->size; at = unit.offset + unit.size) {
    const GstH264ParserResult result = is_record
        ? gst_h264_parser_identify_nalu_avc (
              parser, bytes->data, at, bytes->size, LENGTH_SIZE, &unit)
        : gst_h264_parser_identify_nalu (parser, bytes->data, at, bytes->size, &unit);

    if (result != GST_H264_PARSER_OK)
      break;
    if (unit.type == GST_H264_NAL_SPS && gst_h264_parse_sps (&unit, &sps) == GST_H264_PARSER_OK) {
      READ_VUI (sps.vui_parameters, tags);
      gst_h264_sps_clear (&sps);
      break;
    }
  }
  gst_h264_nal_parser_free (parser);
}

static void
read_h265 (const GstMapInfo *bytes, gboolean is_record, GstVideoColorimetry *tags)
{
  GstH265Parser *parser = gst_h265_parser_new ();
  g_autofree GstH265SPS *sps = g_new0 (GstH265SPS, 1);
  GstH265NalUnit unit;
  guint left_in_array = 0;

  for (guint at = is_record ? HVCC_ARRAYS : 0; at + HVCC_ARRAY_HEADER < bytes->size;
       at = unit.offset + unit.size, left_in_array--) {
    if (is_record && left_in_array == 0) {
      left_in_array = GST_READ_UINT16_BE (bytes->data + at + 1);
      at += HVCC_ARRAY_HEADER;
    }

    const GstH265ParserResult result = is_record
        ? gst_h265_parser_identify_nalu_hevc (
              parser, bytes->data, at, bytes->size, LENGTH_SIZE, &unit)
        : gst_h265_parser_identify_nalu (parser, bytes->data, at, bytes->size, &unit);
    if (result != GST_H265_PARSER_OK)
      break;
    if (unit.type != GST_H265_NAL_SPS) {
      gst_h265_parser_parse_nal (parser, &unit);
    } else if (gst_h265_parser_parse_sps (parser, &unit, sps, TRUE) == GST_H265_PARSER_OK) {
      READ_VUI (sps->vui_params, tags);
      break;
    }
  }
  gst_h265_parser_free (parser);
}

/* What the bitstream leaves open stays unknown. */
static GstVideoColorimetry
read_tags (const GstStructure *stream, GstBuffer *first)
{
  const GValue *record = gst_structure_get_value (stream, "codec_data");
  GstBuffer *buffer = record ? gst_value_get_buffer (record) : first;
  GstVideoColorimetry tags = { 0 };
  GstMapInfo bytes;

  if (!buffer || !gst_buffer_map (buffer, &bytes, GST_MAP_READ))
    return tags;
  if (gst_structure_has_name (stream, "video/x-h264"))
    read_h264 (&bytes, record != NULL, &tags);
  else if (gst_structure_has_name (stream, "video/x-h265"))
    read_h265 (&bytes, record != NULL, &tags);
  gst_buffer_unmap (buffer, &bytes);
  return tags;
}

static void
fill_in (GstVideoColorimetry *tags, const GstVideoColorimetry *from)
{
  tags->range = tags->range ? tags->range : from->range;
  tags->matrix = tags->matrix ? tags->matrix : from->matrix;
  tags->transfer = tags->transfer ? tags->transfer : from->transfer;
  tags->primaries = tags->primaries ? tags->primaries : from->primaries;
}

static GstPadProbeReturn
correct_caps (GstPad *pad, GstPadProbeInfo *info, gpointer first)
{
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (info);
  GstVideoColorimetry container = { 0 };
  GstVideoInfo usual;
  GstCaps *caps;
  gint height = 1;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (event, &caps);

  const GstStructure *stream = gst_caps_get_structure (caps, 0);
  GstVideoColorimetry tags = read_tags (stream, first);
  if (tags.range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    return GST_PAD_PROBE_OK;

  gst_video_colorimetry_from_string (&container, gst_structure_get_string (stream, "colorimetry"));
  fill_in (&tags, &container);
  /* GStreamer discards all the tags if the matrix is unknown. */
  gst_structure_get_int (stream, "height", &height);
  const gboolean guesses = !tags.matrix;
  if (guesses && gst_video_info_set_format (&usual, GST_VIDEO_FORMAT_I420, 2, height))
    fill_in (&tags, &usual.colorimetry);

  g_autofree gchar *text = gst_video_colorimetry_to_string (&tags);
  g_autoptr (GstCaps) corrected = gst_caps_copy (caps);
  gst_caps_set_simple (corrected, "colorimetry", G_TYPE_STRING, text, NULL);
  /* For cudaflip, which may know better from its other input. */
  if (guesses)
    gst_caps_set_simple (corrected, "guessed-matrix", G_TYPE_BOOLEAN, TRUE, NULL);
  GST_PAD_PROBE_INFO_DATA (info) = gst_event_new_caps (corrected);
  gst_event_unref (event);
  return GST_PAD_PROBE_OK;
}

void
launch_recover_colour_tags (GstPad *pad, GstBuffer *first)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  if (caps &&
      g_str_has_prefix (gst_structure_get_name (gst_caps_get_structure (caps, 0)), "video/x-h26"))
    gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, correct_caps,
        first ? gst_buffer_ref (first) : NULL,
        first ? (GDestroyNotify) gst_mini_object_unref : NULL);
}
