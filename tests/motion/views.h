/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Views of a smooth, endless scene, whose motion is known exactly. */
#pragma once

#include "tests/support/image.h"

typedef struct
{
  /* The place in the scene that the view's middle shows, and how the view is turned there. */
  gdouble x, y, angle;
  guint32 seed;
} View;

TestImage *view_render (View view, gint width, gint height);
/* Where @view shows what @other shows at @point. */
void view_locate (View view, View other, gint width, gint height, gdouble point[2]);
