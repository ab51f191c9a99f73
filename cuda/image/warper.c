/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/image/warper.h"

#include "cuda/image/stages.h"

/* Shrinking by less than this is not worth a wider filter. */
#define MIN_SHRINK 1.1

/* From pixels to samples, which lie in the middle of the pixels that share them. */
static GcvMatrix
to_samples (const GcvComponent *component)
{
  return gcv_matrix_multiply (
      gcv_matrix_scale (1.0 / (1 << component->shift_x), 1.0 / (1 << component->shift_y)),
      gcv_matrix_shift (component->phase_x, component->phase_y));
}

static GcvWarpPlane
describe (const GcvFrame *from, const GcvFrame *to, GcvMatrix to_source, gint index)
{
  const GcvComponent *source = &from->components[index];
  const GcvMatrix map = gcv_matrix_multiply (gcv_matrix_multiply (to_samples (source), to_source),
      gcv_matrix_invert (to_samples (&to->components[index])));
  GcvWarpPlane plane = { .last = { (from->width - 1 + source->phase_x) >> source->shift_x,
                             (from->height - 1 + source->phase_y) >> source->shift_y } };

  for (gsize i = 0; i < 2; i++) {
    const gdouble shrink = hypot (map.m[3 * i], map.m[3 * i + 1]);

    for (gsize j = 0; j < 3; j++)
      plane.map[i][j] = (gfloat) map.m[3 * i + j];
    plane.spread[i] = shrink < MIN_SHRINK ? 1 : (gfloat) shrink;
  }
  return plane;
}

/* The first word of a format that has four bytes to a pixel and no alpha, or NULL. */
static guint8 *
find_padded_words (const GcvFrame *frame)
{
  const GcvComponent *components = frame->components;

  if (gcv_frame_has_alpha (frame) || components[1].step != 4 || components[1].shift_x > 0)
    return NULL;
  return MIN (components[0].data, components[2].data) -
      (frame->format == GCV_FORMAT_XRGB || frame->format == GCV_FORMAT_XBGR);
}

void
gcv_warp (GcvStream *stream, const GcvFrame *from, const GcvFrame *to, GcvMatrix to_source)
{
  GcvWarp warp = { *from, *to, .padded_words = find_padded_words (to),
    .plane_count = from->component_count + gcv_frame_has_alpha (from) };

  /* Where two pixels are packed together, the last pair is filled up. */
  if (to->components[1].shift_x > 0 && to->components[1].plane == 0)
    warp.to.width += to->width % 2;
  warp.is_plain = from->sample == GCV_SAMPLE_U8;
  for (gint i = 0; i < warp.plane_count; i++) {
    warp.planes[i] = describe (from, to, to_source, i);
    warp.is_plain &= warp.planes[i].spread[0] == 1 && warp.planes[i].spread[1] == 1;
  }
  GCV_STAGES (stream, gcv_image_stages)->warp (stream, &warp);
}
