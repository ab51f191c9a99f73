/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/launch/chart.h"

#include <math.h>

/* The plotting area, and the margins around it. */
#define WIDTH 1000
#define HEIGHT 240
#define LEFT 70
#define RIGHT 30
#define ABOVE 14
#define BELOW 46
#define MOST_TICKS 6

void
launch_add_markup (GString *page, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *markup = g_markup_vprintf_escaped (format, arguments);
  va_end (arguments);
  g_string_append (page, markup);
}

/* 1, 2 or 5 times a power of ten. */
static gdouble
choose_step (gdouble end)
{
  const gdouble least = (end > 0 ? end : 1) / MOST_TICKS, power = pow (10, floor (log10 (least)));

  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static gdouble
to_x (const LaunchChart *chart, gdouble x)
{
  return LEFT + WIDTH * x / chart->right;
}

static gdouble
to_y (const LaunchChart *chart, gdouble y)
{
  return ABOVE + HEIGHT * (1 - y / chart->top);
}

LaunchChart
launch_chart_begin (
    GString *page, const gchar *x_title, gdouble right, const gchar *y_title, gdouble top)
{
  const gdouble x_step = choose_step (right), y_step = choose_step (top);
  const gint columns = MAX ((gint) ceil (right / x_step), 1), rows = (gint) (top / y_step) + 1;
  const LaunchChart chart = { page, columns * x_step, rows * y_step };

  launch_add_markup (page, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n",
      LEFT + WIDTH + RIGHT, ABOVE + HEIGHT + BELOW, y_title);
  for (gint i = 0; i <= rows; i++) {
    const gdouble y = to_y (&chart, i * y_step);

    launch_add_markup (page,
        "<path class='grid' d='M%d %.1fh%d'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
        LEFT, y, WIDTH, LEFT - 8, y + 4, i * y_step);
  }
  for (gint i = 0; i <= columns; i++) {
    launch_add_markup (page, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
        to_x (&chart, i * x_step), ABOVE + HEIGHT + 18, i * x_step);
  }
  launch_add_markup (page,
      "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n"
      "<text transform='translate(14 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
      LEFT + WIDTH / 2, ABOVE + HEIGHT + BELOW - 6, x_title, ABOVE + HEIGHT / 2, y_title);
  return chart;
}

void
launch_chart_end (const LaunchChart *chart)
{
  g_string_append (chart->page, "</svg>\n");
}

void
launch_chart_add_line (
    const LaunchChart *chart, const gdouble *points, gsize count, const gchar *colour)
{
  launch_add_markup (
      chart->page, "<polyline stroke='%s' stroke-width='%d' points='", colour, count == 1 ? 8 : 2);
  for (gsize i = 0; i < count;) {
    const gdouble x = to_x (chart, points[2 * i]);
    gdouble low = points[2 * i + 1], high = low;

    for (i++; i < count && to_x (chart, points[2 * i]) < x + 1; i++) {
      low = MIN (low, points[2 * i + 1]);
      high = MAX (high, points[2 * i + 1]);
    }
    g_string_append_printf (
        chart->page, "%.1f,%.1f %.1f,%.1f ", x, to_y (chart, low), x, to_y (chart, high));
  }
  g_string_append (chart->page, "'/>\n");
}

void
launch_chart_add_dot (
    const LaunchChart *chart, gdouble x, gdouble y, const gchar *colour, const gchar *label)
{
  const gboolean on_left = x > chart->right / 2;

  launch_add_markup (chart->page,
      "<circle cx='%.1f' cy='%.1f' r='5' fill='%s'/>"
      "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n",
      to_x (chart, x), to_y (chart, y), colour, to_x (chart, x) + (on_left ? -9 : 9),
      to_y (chart, y) - 6, on_left ? "end" : "start", label);
}
