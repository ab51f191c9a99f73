/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chart in inline SVG, with both axes from 0. */
#pragma once

#include "tools/launch/common.h"

typedef struct
{
  GString *page;
  /* The axes' ends. */
  gdouble right, top;
} LaunchChart;

/* Appends markup. The arguments are escaped, and must be UTF-8. */
void launch_add_markup (GString *page, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Draws axes that reach at least to @right and @top. */
LaunchChart launch_chart_begin (
    GString *page, const gchar *x_title, gdouble right, const gchar *y_title, gdouble top);
void launch_chart_end (const LaunchChart *chart);

/* @points are pairs of x and y, by x. Where many share a pixel, their extremes are drawn. */
void launch_chart_add_line (
    const LaunchChart *chart, const gdouble *points, gsize count, const gchar *colour);
void launch_chart_add_dot (
    const LaunchChart *chart, gdouble x, gdouble y, const gchar *colour, const gchar *label);
