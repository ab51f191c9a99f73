/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SECONDS_BETWEEN_LINES 2
#define MAX_BAR_WIDTH 40
#define ERASE_LINE "\r\033[K"

static gboolean bar_is_shown;

static void
erase_bar (void)
{
  if (bar_is_shown)
    g_printerr (ERASE_LINE);
  bar_is_shown = FALSE;
}

G_GNUC_PRINTF (1, 0)
static gchar *
format_line (const gchar *format, va_list arguments)
{
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);

  erase_bar ();
  return g_utf8_make_valid (text, -1);
}

void
launch_say (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *line = format_line (format, arguments);
  va_end (arguments);
  g_print ("%s\n", line);
}

void
launch_complain (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *line = format_line (format, arguments);
  va_end (arguments);
  g_printerr ("%s: %s\n", g_get_prgname (), line);
}

void
launch_warn (const gchar *text)
{
  static GHashTable *said;

  if (!said)
    said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (g_hash_table_add (said, g_strdup (text)))
    launch_complain (_ ("warning: %s"), text);
}

static gchar *
format_time (gdouble seconds)
{
  const gint whole = (gint) CLAMP (seconds, 0, G_MAXINT);

  return g_strdup_printf ("%02d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

static gchar *
describe (const LaunchProgress *progress, gdouble share)
{
  const gdouble rate = (gdouble) progress->frames / MAX (progress->elapsed_seconds, 1e-3);

  if (share <= 0)
    return g_strdup_printf (_ ("frame %lu, %.1f frames/s"), (gulong) progress->frames, rate);

  g_autofree gchar *left = format_time (progress->elapsed_seconds * (1 - share) / share);
  return g_strdup_printf (_ ("%lu / %lu seconds (%4.1f %%), %.1f frames/s, %s left"),
      (gulong) (progress->position / GST_SECOND), (gulong) (progress->duration / GST_SECOND),
      100 * share, rate, left);
}

/* A line that wrapped could not be erased. */
static void
draw_bar (const gchar *text, gdouble share)
{
  struct winsize window = { 0 };
  const gint columns =
      ioctl (STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
  const gint width = MIN (columns - (gint) g_utf8_strlen (text, -1) - 4, MAX_BAR_WIDTH);
  g_autoptr (GString) line = g_string_new (NULL);

  if (share > 0 && width > 0) {
    g_string_append_c (line, '[');
    for (gint i = 0; i < width; i++)
      g_string_append_c (line, i + 1 <= share * width ? '#' : '-');
    g_string_append (line, "] ");
  }
  g_string_append (line, text);

  g_autofree gchar *shown =
      g_utf8_substring (line->str, 0, MIN (columns - 1, g_utf8_strlen (line->str, -1)));
  g_printerr (ERASE_LINE "%s", shown);
  bar_is_shown = TRUE;
}

void
launch_show_progress (const LaunchProgress *progress, gboolean last)
{
  static gdouble last_line_at;
  const gdouble share =
      progress->duration ? MIN ((gdouble) progress->position / (gdouble) progress->duration, 1) : 0;
  g_autofree gchar *text = describe (progress, share);

  if (!isatty (STDERR_FILENO) || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0) {
    g_autofree gchar *elapsed = format_time (progress->elapsed_seconds);

    if (last || progress->elapsed_seconds >= last_line_at + SECONDS_BETWEEN_LINES) {
      last_line_at = progress->elapsed_seconds;
      g_printerr (_ ("progress (%s): %s\n"), elapsed, text);
    }
    return;
  }
  draw_bar (text, share);
  if (last) {
    g_printerr ("\n");
    bar_is_shown = FALSE;
  }
}
