/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the demo's generated video to standard output, as Y4M. */
#include "pipelines/demo/scene.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_RATE 30
#define SCENE_WIDTH 640
#define SCENE_HEIGHT 480
#define SCENE_PIXELS ((gsize) SCENE_WIDTH * SCENE_HEIGHT)
#define SCENE_MARGIN 160
#define SCENE_FRAMES (20 * FRAME_RATE)
#define DISC_RADIUS 70

/* A pan over the backdrop, with a disc of another scene crossing it. */
static void
draw_scene (const guint8 *backdrop, const guint8 *disc, guint8 *rgb, gdouble seconds)
{
  const gint left = (gint) (SCENE_MARGIN * (1 + sin (0.5 * seconds)));
  const gint top = (gint) (SCENE_MARGIN * (1 + sin (0.3 * seconds)));
  const gint disc_left = (gint) ((SCENE_WIDTH / 2.0 - DISC_RADIUS) * (1 + cos (0.7 * seconds)));
  const gint disc_top = (gint) ((SCENE_HEIGHT / 2.0 - DISC_RADIUS) * (1 + sin (1.1 * seconds)));

  for (gint y = 0; y < SCENE_HEIGHT; y++) {
    for (gint x = 0; x < SCENE_WIDTH; x++) {
      const gint u = x - disc_left, v = y - disc_top;
      const gint dx = u - DISC_RADIUS, dy = v - DISC_RADIUS;
      const guint8 *pixel = dx * dx + dy * dy < DISC_RADIUS * DISC_RADIUS
          ? disc + (gsize) 3 * (v * 2 * DISC_RADIUS + u)
          : backdrop + (gsize) 3 * ((top + y) * (SCENE_WIDTH + 2 * SCENE_MARGIN) + left + x);

      memcpy (rgb + (gsize) 3 * (y * SCENE_WIDTH + x), pixel, 3);
    }
  }
}

/* Planes of BT.601, in limited range. */
static void
convert_to_yuv (const guint8 *rgb, guint8 *yuv)
{
  for (gsize i = 0; i < SCENE_PIXELS; i++) {
    const gint r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];

    yuv[i] = (66 * r + 129 * g + 25 * b + 16 * 256 + 128) / 256;
    yuv[SCENE_PIXELS + i] = (-38 * r - 74 * g + 112 * b + 128 * 256 + 128) / 256;
    yuv[2 * SCENE_PIXELS + i] = (112 * r - 94 * g - 18 * b + 128 * 256 + 128) / 256;
  }
}

int
main (void)
{
  const gint width = SCENE_WIDTH + 2 * SCENE_MARGIN, height = SCENE_HEIGHT + 2 * SCENE_MARGIN;
  g_autofree guint8 *backdrop = g_malloc ((gsize) 3 * width * height);
  g_autofree guint8 *disc = g_malloc ((gsize) 3 * 4 * DISC_RADIUS * DISC_RADIUS);
  g_autofree guint8 *rgb = g_malloc (3 * SCENE_PIXELS), *yuv = g_malloc (3 * SCENE_PIXELS);

  /* Ctrl-C would cut a frame short. The reader ends this program by closing the pipe. */
  (void) signal (SIGINT, SIG_IGN);
  scene_render (backdrop, width, height, 0, 0, 1);
  scene_render (disc, 2 * DISC_RADIUS, 2 * DISC_RADIUS, 0, 0, 2);
  printf ("YUV4MPEG2 W%d H%d F%d:1 C444\n", SCENE_WIDTH, SCENE_HEIGHT, FRAME_RATE);
  for (gint frame = 0; frame < SCENE_FRAMES; frame++) {
    draw_scene (backdrop, disc, rgb, (gdouble) frame / FRAME_RATE);
    convert_to_yuv (rgb, yuv);
    if (puts ("FRAME") == EOF || fwrite (yuv, 3 * SCENE_PIXELS, 1, stdout) != 1)
      return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
