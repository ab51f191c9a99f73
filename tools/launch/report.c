/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/report.h"

#include "tools/launch/chart.h"

#include <glib/gstdio.h>
#include <gst/video/video.h>
#include <math.h>
#include <png.h>

/* Of a whole picture, and of the detail that is shown pixel for pixel. */
#define PICTURE_SIDE 480
#define DETAIL_WIDTH 360
#define DETAIL_HEIGHT 200
#define MOST_EVENTS 40

static const gchar head[] =
    "<!DOCTYPE html>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width'>\n"
    "<meta http-equiv='Content-Security-Policy'"
    " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;"
    " max-width: 1120px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.6em } h2 { margin-top: 1.8em; font-size: 1.25em } h3 { font-size: 1em }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid #ddd;"
    " white-space: nowrap }\n"
    ".scores tr > :last-child, .events tr > :last-child { text-align: left; white-space: normal }\n"
    ".key { display: inline-block; width: .8em; height: .8em; margin-right: .5em }\n"
    ".failure { color: #b00020; font-weight: 600 }\n"
    "svg { font-size: 13px; fill: #444 } .grid { stroke: #e2e2e2 }\n"
    "polyline { fill: none; stroke-linejoin: round; stroke-linecap: round }\n"
    ".moment { display: grid; grid-template-columns: repeat(3, 1fr); gap: 6px }\n"
    ".moment img { width: 100% } .moment .detail { width: auto; max-width: 100% }\n"
    ".moment p { grid-column: 1 / -1; margin: 0 }\n"
    "</style>\n";

/* Okabe and Ito's, which stay apart for the colour-blind. */
static const gchar *
get_colour (guint index)
{
  static const gchar *const colours[] = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
    "#56b4e9", "#000000" };

  return colours[index % G_N_ELEMENTS (colours)];
}

static void
add_name (GString *page, const LaunchComparison *comparison, guint index)
{
  g_autofree gchar *name = g_utf8_make_valid (comparison->name, -1);

  launch_add_markup (
      page, "<span class='key' style='background: %s'></span>%s", get_colour (index), name);
}

static void
add_table (GString *page, const GPtrArray *comparisons)
{
  g_auto (GStrv) headings = launch_comparison_get_row (NULL);

  g_string_append (page, "<table class='scores'>\n<tr>");
  for (gchar **heading = headings; *heading; heading++)
    launch_add_markup (page, "<th>%s", *heading);
  for (guint i = 0; i < comparisons->len; i++) {
    g_auto (GStrv) row = launch_comparison_get_row (comparisons->pdata[i]);

    g_string_append (page, "\n<tr>");
    for (gchar **cell = row; cell[1]; cell++)
      launch_add_markup (page, "<td>%s", *cell);
    g_string_append (page, "<td>");
    add_name (page, comparisons->pdata[i], i);
  }
  g_string_append (page, "\n</table>\n");
}

static void
add_error_over_time (GString *page, const GPtrArray *comparisons)
{
  gdouble end = 0, top = 0;

  for (guint i = 0; i < comparisons->len; i++) {
    const GArray *scores = ((const LaunchComparison *) comparisons->pdata[i])->scores;

    for (guint j = 0; j < scores->len; j++) {
      end = MAX (end, g_array_index (scores, LaunchScore, j).time);
      top = MAX (top, g_array_index (scores, LaunchScore, j).mean);
    }
  }
  if (end == 0)
    return;

  launch_add_markup (page, "<h2>%s</h2>\n", _ ("Error over time"));
  const LaunchChart chart = launch_chart_begin (page, _ ("Seconds"), end, _ ("Mean error"), top);
  for (guint i = 0; i < comparisons->len; i++) {
    const GArray *scores = ((const LaunchComparison *) comparisons->pdata[i])->scores;
    g_autofree gdouble *points = g_new (gdouble, 2 * (gsize) scores->len);

    for (gsize j = 0; j < scores->len; j++) {
      points[2 * j] = g_array_index (scores, LaunchScore, j).time;
      points[2 * j + 1] = g_array_index (scores, LaunchScore, j).mean;
    }
    launch_chart_add_line (&chart, points, scores->len, get_colour (i));
  }
  launch_chart_end (&chart);
}

static gboolean
has_rate_and_mean (const LaunchComparison *comparison)
{
  return comparison->bit_rate > 0 && comparison->summary &&
      gst_structure_has_field (comparison->summary, "mean");
}

static void
add_error_against_rate (GString *page, const GPtrArray *comparisons)
{
  gdouble end = 0, top = 0;

  for (guint i = 0; i < comparisons->len; i++) {
    const LaunchComparison *comparison = comparisons->pdata[i];

    if (has_rate_and_mean (comparison)) {
      end = MAX (end, comparison->bit_rate);
      top = MAX (top, launch_get_real (comparison->summary, "mean"));
    }
  }
  if (end == 0)
    return;

  launch_add_markup (page, "<h2>%s</h2>\n", _ ("Quality against bit rate"));
  const LaunchChart chart = launch_chart_begin (page, _ ("kbit/s"), end, _ ("Mean error"), top);
  for (guint i = 0; i < comparisons->len; i++) {
    const LaunchComparison *comparison = comparisons->pdata[i];
    g_autofree gchar *label = g_filename_display_basename (comparison->name);

    if (has_rate_and_mean (comparison))
      launch_chart_add_dot (&chart, comparison->bit_rate,
          launch_get_real (comparison->summary, "mean"), get_colour (i), label);
  }
  launch_chart_end (&chart);
}

static void
add_event (GString *page, guint *events, gdouble time, gint64 frames, const gchar *what)
{
  if (*events == 0)
    launch_add_markup (page, "<table class='events'>\n<tr><th>%s<th>%s<th>%s\n", _ ("Seconds"),
        _ ("Frames"), _ ("Event"));
  if (++*events <= MOST_EVENTS)
    launch_add_markup (page, "<tr><td>%.3f<td>%ld<td>%s\n", time, (glong) frames, what);
}

static void
add_events (GString *page, const LaunchComparison *comparison)
{
  const LaunchScore *scores = (const LaunchScore *) (gconstpointer) comparison->scores->data;
  const guint count = comparison->scores->len;
  const gint64 at_end = (gint64) launch_get_count (comparison->summary, "missing-at-end");
  guint events = 0;

  for (guint i = 0; i < count; i++) {
    guint run = 0;

    if (scores[i].missing > 0)
      add_event (page, &events, scores[i].time, scores[i].missing,
          i == 0 ? _ ("Missing at the start") : _ ("Dropped"));
    while (i + run < count && scores[i + run].repeated)
      run++;
    if (run > 0) {
      add_event (page, &events, scores[i].time, run, _ ("Repeated"));
      i += run - 1;
    }
  }
  if (at_end > 0 && count > 0)
    add_event (page, &events, scores[count - 1].time, at_end, _ ("Missing at the end"));
  if (events > MOST_EVENTS)
    launch_add_markup (
        page, "<tr><td><td><td>%s %u\n", _ ("Further events:"), events - MOST_EVENTS);
  if (events > 0)
    g_string_append (page, "</table>\n");
}

static GstVideoInfo
get_info (GstSample *picture)
{
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (picture));
  return info;
}

/* Scales the part @from of @picture to a PNG, because JPEG would add damage of its own. */
static void
add_image (GString *page, GstSample *picture, GstVideoRectangle from, gint width, gint height,
    const gchar *kind, const gchar *title)
{
  GstVideoInfo info = get_info (picture), scaled_info;
  GstVideoFrame source, scaled;

  gst_video_info_set_format (&scaled_info, GST_VIDEO_FORMAT_RGB, width, height);

  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, scaled_info.size, NULL);
  GstVideoConverter *converter = gst_video_converter_new (&info, &scaled_info,
      gst_structure_new ("options", GST_VIDEO_CONVERTER_OPT_SRC_X, G_TYPE_INT, from.x,
          GST_VIDEO_CONVERTER_OPT_SRC_Y, G_TYPE_INT, from.y, GST_VIDEO_CONVERTER_OPT_SRC_WIDTH,
          G_TYPE_INT, from.w, GST_VIDEO_CONVERTER_OPT_SRC_HEIGHT, G_TYPE_INT, from.h, NULL));
  gst_video_frame_map (&source, &info, gst_sample_get_buffer (picture), GST_MAP_READ);
  gst_video_frame_map (&scaled, &scaled_info, buffer, GST_MAP_READWRITE);
  gst_video_converter_frame (converter, &source, &scaled);

  png_image image = {
    .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGB
  };
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX (image);
  g_autofree guchar *png = g_malloc (size);
  if (png_image_write_to_memory (
          &image, png, &size, FALSE, scaled.data[0], scaled_info.stride[0], NULL)) {
    g_autofree gchar *text = g_base64_encode (png, size);

    launch_add_markup (
        page, "<img class='%s' alt='%s' src='data:image/png;base64,%s'>\n", kind, title, text);
  }
  gst_video_frame_unmap (&scaled);
  gst_video_frame_unmap (&source);
  gst_video_converter_free (converter);
}

/* @side pixels of @pixels, around @centre. Both are shares of the whole. */
static void
place_detail (gint pixels, gdouble side, gdouble centre, gint *start, gint *length)
{
  *length = MAX ((gint) lround (pixels * side), 1);
  *start = (gint) lround (pixels * CLAMP (centre - side / 2, 0, 1 - side));
  *start = MIN (*start, pixels - *length);
}

static void
add_moment (GString *page, const GstStructure *moment)
{
  static const gchar *const fields[] = { "reference", "picture", "heatmap" };
  const gchar *const titles[] = { _ ("Reference"), _ ("Input"), _ ("Heat map") };
  const GstClockTime time = launch_get_count (moment, "running-time");
  GstSample *pictures[G_N_ELEMENTS (fields)];
  g_autofree gchar *heading =
      g_strdup_printf (_ ("Frame %lu, at %.3f s: mean %.4f, worst spot %.4f"),
          (gulong) launch_get_count (moment, "frame"),
          GST_CLOCK_TIME_IS_VALID (time) ? (gdouble) time / GST_SECOND : 0,
          launch_get_real (moment, "mean"), launch_get_real (moment, "local-mean"));

  launch_add_markup (page, "<h3>%s</h3>\n<div class='moment'>\n", heading);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++) {
    pictures[i] = gst_value_get_sample (gst_structure_get_value (moment, fields[i]));
    launch_add_markup (page, "<span>%s</span>\n", titles[i]);
  }

  const GstVideoInfo reference = get_info (pictures[0]), input = get_info (pictures[1]);
  const gdouble scale = MIN ((gdouble) PICTURE_SIDE / MAX (reference.width, reference.height), 1);
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++) {
    const GstVideoInfo info = get_info (pictures[i]);

    add_image (page, pictures[i], (GstVideoRectangle){ 0, 0, info.width, info.height },
        MAX ((gint) lround (scale * reference.width), 1),
        MAX ((gint) lround (scale * reference.height), 1), "whole", titles[i]);
  }

  const gint width = MIN (DETAIL_WIDTH, reference.width);
  const gint height = MIN (DETAIL_HEIGHT, reference.height);
  if (scale < 1)
    launch_add_markup (page, "<p>%s</p>\n", _ ("Around the worst spot, at full size"));
  for (gsize i = 0; i < G_N_ELEMENTS (fields) && scale < 1; i++) {
    const GstVideoInfo info = get_info (pictures[i]);
    GstVideoRectangle detail;

    place_detail (info.width, (gdouble) width / reference.width,
        launch_get_real (moment, "local-x") / input.width, &detail.x, &detail.w);
    place_detail (info.height, (gdouble) height / reference.height,
        launch_get_real (moment, "local-y") / input.height, &detail.y, &detail.h);
    add_image (page, pictures[i], detail, width, height, "detail", titles[i]);
  }
  g_string_append (page, "</div>\n");
}

static void
add_section (GString *page, const LaunchComparison *comparison, guint index)
{
  g_string_append (page, "<h2>");
  add_name (page, comparison, index);
  g_string_append (page, "</h2>\n");
  if (comparison->failure)
    launch_add_markup (page, "<p class='failure'>%s</p>\n", comparison->failure);
  if (!comparison->summary)
    return;

  g_auto (GStrv) sentences = launch_describe_pairing (comparison->summary);
  g_autofree gchar *text = g_strjoinv (" ", sentences);
  launch_add_markup (page, "<p>%s</p>\n", text);
  add_events (page, comparison);
  for (guint i = 0; i < comparison->moments->len; i++)
    add_moment (page, comparison->moments->pdata[i]);
}

gboolean
launch_write_report (
    LaunchStagedFile *file, const gchar *reference, const GPtrArray *comparisons, GError **error)
{
  g_autoptr (GString) page = g_string_new (head);
  g_autofree gchar *name = g_utf8_make_valid (reference, -1);
  g_autofree gchar *title = g_strdup_printf (_ ("Comparison with %s"), name);

  launch_add_markup (page, "<title>%s</title>\n<h1>%s</h1>\n<p>%s</p>\n", title, title,
      _ ("Errors are FLIP's, from 0 for no difference to 1. Lower is better."));
  add_table (page, comparisons);
  add_error_over_time (page, comparisons);
  add_error_against_rate (page, comparisons);
  for (guint i = 0; i < comparisons->len; i++)
    add_section (page, comparisons->pdata[i], i);

  FILE *stream = g_fopen (file->path, "wbe");
  const gboolean written = stream && fwrite (page->str, page->len, 1, stream) == 1;
  if (!stream || fclose (stream) != 0 || !written)
    return launch_fail_to_write (error, LAUNCH_FAILED, file->name);
  return launch_staged_file_commit (file, error);
}
