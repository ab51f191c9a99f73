/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/comparison.h"

#include "tools/launch/terminal.h"

#include <gst/video/video.h>
#include <math.h>

/* Two rates that differ by less are one rate, rounded by two containers. */
#define RATE_TOLERANCE 0.005

guint64
launch_get_count (const GstStructure *fields, const gchar *name)
{
  guint64 count = 0;

  gst_structure_get_uint64 (fields, name, &count);
  return count;
}

gdouble
launch_get_real (const GstStructure *fields, const gchar *name)
{
  gdouble value = 0;

  gst_structure_get_double (fields, name, &value);
  return value;
}

LaunchComparison *
launch_comparison_new (const gchar *name, GstElement *flip, gboolean for_report)
{
  LaunchComparison *self = g_new0 (LaunchComparison, 1);

  self->name = name;
  self->scores = g_array_new (FALSE, FALSE, sizeof (LaunchScore));
  self->moments = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
  if (for_report)
    g_object_set (flip, "post-messages", TRUE, "post-moments", TRUE, NULL);
  return self;
}

void
launch_comparison_free (LaunchComparison *self)
{
  g_array_unref (self->scores);
  g_ptr_array_unref (self->moments);
  gst_clear_structure (&self->summary);
  g_free (self->failure);
  g_free (self);
}

gboolean
launch_comparison_take (LaunchComparison *self, const GstStructure *message)
{
  if (gst_structure_has_name (message, "cudaflip")) {
    const GstClockTime time = launch_get_count (message, "running-time");
    LaunchScore score = { GST_CLOCK_TIME_IS_VALID (time) ? (gdouble) time / GST_SECOND
                                                         : self->scores->len,
      launch_get_real (message, "mean"), 0, FALSE };

    gst_structure_get_int64 (message, "missing", &score.missing);
    gst_structure_get_boolean (message, "repeated", &score.repeated);
    g_array_append_val (self->scores, score);
    return TRUE;
  }
  if (gst_structure_has_name (message, "cudaflip-moment")) {
    g_ptr_array_add (self->moments, gst_structure_copy (message));
    return TRUE;
  }
  if (gst_structure_has_name (message, "cudaflip-summary") && !self->summary)
    self->summary = gst_structure_copy (message);
  return FALSE;
}

gboolean
launch_comparison_check (const LaunchComparison *self, const gchar *reference, GError **error)
{
  const GstStructure *summary = self->summary;

  if (!summary || launch_get_count (summary, "frames") == 0)
    return launch_fail (
        error, LAUNCH_GATE_FAILED, _ ("no frame of %s matches one of %s"), self->name, reference);

  /* A lower frame rate may leave out the last frames too. */
  const gdouble rate = launch_get_real (summary, "frame-rate");
  const gdouble step = rate > 0 ? launch_get_real (summary, "reference-frame-rate") / rate : 1;
  const guint64 missing = launch_get_count (summary, "missing-at-end");
  return (gdouble) missing <= (step > 1 + RATE_TOLERANCE ? 2 * step : 0) ||
      launch_fail (error, LAUNCH_GATE_FAILED,
          _ ("%s is cut short: it lacks the last %lu frames of %s"), self->name, (gulong) missing,
          reference);
}

G_GNUC_PRINTF (2, 3)
static void
add_text (GStrvBuilder *texts, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_strv_builder_add (texts, text);
}

GStrv
launch_comparison_get_row (const LaunchComparison *self)
{
  static const gchar *const means[] = { "mean", "worst-second-mean" };
  static const gchar *const counts[] = { "missing", "repeated", "unpaired" };
  g_autoptr (GStrvBuilder) row = g_strv_builder_new ();

  if (!self) {
    g_strv_builder_add_many (row, _ ("kbit/s"), _ ("Mean"), _ ("Worst second"), _ ("Missing"),
        _ ("Repeated"), _ ("Unpaired"), _ ("Input"), NULL);
    return g_strv_builder_end (row);
  }

  if (self->bit_rate > 0)
    add_text (row, "%.0f", self->bit_rate);
  else
    g_strv_builder_add (row, "-");
  for (gsize i = 0; i < G_N_ELEMENTS (means); i++) {
    if (self->summary && gst_structure_has_field (self->summary, means[i]))
      add_text (row, "%.6f", launch_get_real (self->summary, means[i]));
    else
      g_strv_builder_add (row, "-");
  }
  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++) {
    if (self->summary)
      add_text (row, "%" G_GUINT64_FORMAT, launch_get_count (self->summary, counts[i]));
    else
      g_strv_builder_add (row, "-");
  }

  g_autofree gchar *name = g_utf8_make_valid (self->name, -1);
  g_strv_builder_add (row, name);
  return g_strv_builder_end (row);
}

void
launch_print_table (const GPtrArray *comparisons)
{
  const glong narrowest = 8;
  g_auto (GStrv) headings = launch_comparison_get_row (NULL);

  for (guint i = 0; i <= comparisons->len; i++) {
    g_auto (GStrv) row = launch_comparison_get_row (i > 0 ? comparisons->pdata[i - 1] : NULL);
    g_autoptr (GString) line = g_string_new (i == 0 ? "\n" : "");
    guint column = 0;

    for (; row[column + 1]; column++) {
      const glong padding =
          MAX (g_utf8_strlen (headings[column], -1), narrowest) - g_utf8_strlen (row[column], -1);

      g_string_append_printf (line, "%*s%s  ", (gint) MAX (padding, 0), "", row[column]);
    }
    launch_say ("%s%s", line->str, row[column]);
  }
}

static const gchar *
get_nick (GType type, gint value)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  return g_enum_get_value (values, value)->value_nick;
}

/* GStreamer writes a set that has no name as four numbers. */
static gchar *
spell_out (const gchar *text)
{
  GstVideoColorimetry tags;

  if (!strchr (text, ':') || !gst_video_colorimetry_from_string (&tags, text))
    return g_strdup (text);
  return g_strdup_printf (_ ("matrix %s, transfer %s, primaries %s, range %s"),
      get_nick (GST_TYPE_VIDEO_COLOR_MATRIX, tags.matrix),
      get_nick (GST_TYPE_VIDEO_TRANSFER_FUNCTION, tags.transfer),
      get_nick (GST_TYPE_VIDEO_COLOR_PRIMARIES, tags.primaries),
      get_nick (GST_TYPE_VIDEO_COLOR_RANGE, tags.range));
}

static gchar *
describe_tags (const GstStructure *summary, const gchar *field)
{
  g_autofree gchar *flag = g_strconcat (field, "-guessed", NULL);
  g_autofree gchar *tags = spell_out (gst_structure_get_string (summary, field));
  gboolean guessed = FALSE;

  gst_structure_get_boolean (summary, flag, &guessed);
  return guessed ? g_strdup_printf (_ ("%s (guessed)"), tags) : g_strdup (tags);
}

GStrv
launch_describe_pairing (const GstStructure *summary)
{
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();
  const gulong missing = launch_get_count (summary, "missing");
  const gulong repeated = launch_get_count (summary, "repeated");
  const gulong early = launch_get_count (summary, "early-start");
  const gdouble rate = launch_get_real (summary, "frame-rate");
  const gdouble reference_rate = launch_get_real (summary, "reference-frame-rate");

  if (missing > 0)
    add_text (lines, _ ("Missing frames: %lu (at the start: %lu, at the end: %lu)."), missing,
        (gulong) launch_get_count (summary, "late-start"),
        (gulong) launch_get_count (summary, "missing-at-end"));
  if (repeated > 0)
    add_text (lines, _ ("Repeated frames: %lu (longest freeze: %lu)."), repeated,
        (gulong) launch_get_count (summary, "longest-freeze"));
  if (early > 0)
    add_text (lines, _ ("Frames before the reference begins: %lu."), early);
  if (rate > 0 && reference_rate > 0 && fabs (rate / reference_rate - 1) > RATE_TOLERANCE)
    add_text (lines, _ ("Frame rate: %g. Of the reference: %g."), rate, reference_rate);
  if (gst_structure_get_string (summary, "colorimetry") &&
      gst_structure_get_string (summary, "reference-colorimetry")) {
    g_autofree gchar *own = describe_tags (summary, "colorimetry");
    g_autofree gchar *other = describe_tags (summary, "reference-colorimetry");

    add_text (lines, _ ("Colour tags: %s. Of the reference: %s."), own, other);
  }
  return g_strv_builder_end (lines);
}
