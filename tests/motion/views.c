/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/motion/views.h"

static gdouble
lattice (gint x, gint y, guint32 seed)
{
  guint32 hash = (guint32) x * 0x9e3779b1u ^ (guint32) y * 0x85ebca77u ^ seed * 0xc2b2ae3du;

  hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
  return (gdouble) ((hash ^ hash >> 13) >> 8 & 0xff) / 255 - 0.5;
}

static gdouble
value_noise (gdouble x, gdouble y, guint32 seed)
{
  const gint left = (gint) floor (x), top = (gint) floor (y);
  const gdouble u = (x - left) * (x - left) * (3 - 2 * (x - left));
  const gdouble v = (y - top) * (y - top) * (3 - 2 * (y - top));

  return (1 - v) * ((1 - u) * lattice (left, top, seed) + u * lattice (left + 1, top, seed)) +
      v * ((1 - u) * lattice (left, top + 1, seed) + u * lattice (left + 1, top + 1, seed));
}

TestImage *
view_render (View view, gint width, gint height)
{
  TestImage *image = test_image_new (width, height);
  const gdouble c = cos (view.angle), s = sin (view.angle);

  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      const gdouble u = x - (width - 1) / 2.0, v = y - (height - 1) / 2.0;
      const gdouble across = view.x + c * u - s * v, down = view.y + s * u + c * v;
      const gdouble grey = 128 + 110 * value_noise (across / 23, down / 23, view.seed) +
          60 * value_noise (across / 6, down / 6, view.seed + 100);

      memset (test_image_pixel (image, x, y), (gint) lround (grey), 3);
    }
  }
  return image;
}

void
view_locate (View view, View other, gint width, gint height, gdouble point[2])
{
  const gdouble u = point[0] - (width - 1) / 2.0, v = point[1] - (height - 1) / 2.0;
  const gdouble x = other.x + cos (other.angle) * u - sin (other.angle) * v - view.x;
  const gdouble y = other.y + sin (other.angle) * u + cos (other.angle) * v - view.y;

  point[0] = cos (view.angle) * x + sin (view.angle) * y + (width - 1) / 2.0;
  point[1] = cos (view.angle) * y - sin (view.angle) * x + (height - 1) / 2.0;
}
