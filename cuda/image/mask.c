/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host paints the mask, since it needs the area before it can plan a frame's work. */
#include "cuda/image/mask.h"

#include "cuda/core/arena.h"
#include "cuda/core/transfer.h"

/* Of rows, and of the part that is copied, for the widest loads. */
#define ALIGNMENT 16

typedef struct
{
  GcvMask mask;
  GcvMaskParams params;
  GcvStream *stream;
  GcvArena *arena;
  gint stride;
  /* The host's copy, and the picture at the same size or NULL. */
  guint8 *pixels, *picture;
  gboolean has_new_picture;
  /* Of the last update. */
  GArray *boxes;
} Painter;

static gsize
nearest (gint64 place, gint64 length, gint64 picture_length, gboolean aligns_corners)
{
  if (!aligns_corners || length == 1)
    return (2 * place + 1) * picture_length / (2 * length);
  return (2 * place * (picture_length - 1) + length - 1) / (2 * (length - 1));
}

static guint8 *
stretch (const Painter *self, const GcvFrame *picture)
{
  const gint width = self->mask.frame.width, height = self->mask.frame.height;
  guint8 *pixels = g_malloc0 ((gsize) self->stride * height);

  for (gint y = 0; y < height; y++) {
    const guint8 *row = gcv_component_at (&picture->components[0], 0,
        (gint) nearest (y, height, picture->height, self->params.aligns_corners));

    for (gint x = 0; x < width; x++)
      pixels[y * self->stride + x] =
          row[nearest (x, width, picture->width, self->params.aligns_corners)];
  }
  return pixels;
}

/* Lists in @piece the pixels that are connected to @start, and turns them from 255 into 1. */
static void
flood (Painter *self, gint start, GArray *piece)
{
  const gint stride = self->stride, size = stride * self->params.height;

  self->picture[start] = 1;
  g_array_append_vals (g_array_set_size (piece, 0), &start, 1);
  for (guint i = 0; i < piece->len; i++) {
    const gint at = g_array_index (piece, gint, i);
    const gint around[] = { at % stride ? at - 1 : -1, (at + 1) % stride ? at + 1 : -1, at - stride,
      at + stride };

    for (gsize j = 0; j < G_N_ELEMENTS (around); j++) {
      if (around[j] >= 0 && around[j] < size && self->picture[around[j]] == G_MAXUINT8) {
        self->picture[around[j]] = 1;
        g_array_append_val (piece, around[j]);
      }
    }
  }
}

static void
remove_specks (Painter *self)
{
  g_autoptr (GArray) piece = g_array_new (FALSE, FALSE, sizeof (gint));

  for (gint at = 0; at < self->stride * self->params.height; at++) {
    if (self->picture[at] == G_MAXUINT8) {
      flood (self, at, piece);
      for (guint i = 0; piece->len < (guint) self->params.min_piece && i < piece->len; i++)
        self->picture[g_array_index (piece, gint, i)] = 0;
    }
    self->picture[at] = self->picture[at] ? G_MAXUINT8 : 0;
  }
}

GcvMask *
gcv_mask_new (GcvStream *stream, const GcvMaskParams *params, GError **error)
{
  const gint width = params->width, height = params->height;
  Painter *self = g_new0 (Painter, 1);
  g_autoptr (GcvMask) mask = &self->mask;

  self->params = *params;
  self->stream = stream;
  self->arena = gcv_arena_new (stream);
  self->stride = gcv_div_up (width, ALIGNMENT) * ALIGNMENT;
  self->boxes = g_array_new (FALSE, FALSE, sizeof (GcvMaskBox));
  self->pixels = gcv_arena_pinned (self->arena, guint8, self->stride * height);

  guint8 *plane = gcv_arena_array (self->arena, guint8, self->stride * height);
  if (!gcv_arena_check (self->arena, error))
    return NULL;
  gcv_frame_init (
      &mask->frame, GCV_FORMAT_GRAY8, width, height, &plane, &self->stride, &(GcvColorimetry){ 0 });
  return g_steal_pointer (&mask);
}

void
gcv_mask_free (GcvMask *mask)
{
  Painter *self = (Painter *) mask;

  gcv_arena_free (self->arena);
  g_array_unref (self->boxes);
  g_free (self->picture);
  g_free (self);
}

void
gcv_mask_set_picture (GcvMask *mask, const GcvFrame *picture)
{
  Painter *self = (Painter *) mask;

  g_free (self->picture);
  self->picture = picture ? stretch (self, picture) : NULL;
  if (picture && self->params.min_piece > 1)
    remove_specks (self);
  self->has_new_picture = TRUE;
}

static void
extend (GcvMaskBox *bounds, const GArray *boxes)
{
  for (guint i = 0; i < boxes->len; i++) {
    const GcvMaskBox box = g_array_index (boxes, GcvMaskBox, i);

    bounds->left = MIN (bounds->left, box.left / ALIGNMENT * ALIGNMENT);
    bounds->top = MIN (bounds->top, box.top);
    bounds->right = MAX (bounds->right, gcv_div_up (box.right, ALIGNMENT) * ALIGNMENT);
    bounds->bottom = MAX (bounds->bottom, box.bottom);
  }
}

GCV_VECTORISED static void
paint_row (Painter *self, gint y, gint left, gint right)
{
  guint8 row[GCV_MAX_FRAME_SIDE], *pixels = self->pixels + (gsize) y * self->stride;
  guint16 gained = 0, lost = 0;

  memset (row + left, 0, right - left);
  for (guint i = 0; i < self->boxes->len; i++) {
    const GcvMaskBox box = g_array_index (self->boxes, GcvMaskBox, i);

    if (y < box.top || y >= box.bottom)
      continue;
    if (self->picture)
      memcpy (row + box.left, self->picture + (gsize) y * self->stride + box.left,
          box.right - box.left);
    else
      memset (row + box.left, G_MAXUINT8, box.right - box.left);
  }
#pragma omp simd reduction(+ : gained, lost)
  for (gint x = left; x < right; x++) {
    gained += row[x] & ~pixels[x] & 1;
    lost += pixels[x] & ~row[x] & 1;
    pixels[x] = row[x];
  }
  self->mask.gained += gained;
  self->mask.lost += lost;
}

gboolean
gcv_mask_update (GcvMask *mask, const GcvMaskBox *boxes, gint count, GError **error)
{
  Painter *self = (Painter *) mask;
  GcvMaskBox changed = { G_MAXINT, G_MAXINT, 0, 0 };

  mask->gained = mask->lost = 0;
  if (self->boxes->len == (guint) count &&
      (count == 0 ||
          (!self->has_new_picture &&
              memcmp (self->boxes->data, boxes, count * sizeof *boxes) == 0)))
    return TRUE;

  self->has_new_picture = FALSE;
  extend (&changed, self->boxes);
  g_array_append_vals (g_array_set_size (self->boxes, 0), boxes, count);
  extend (&changed, self->boxes);
  for (gint y = changed.top; y < changed.bottom; y++)
    paint_row (self, y, changed.left, changed.right);
  mask->area += mask->gained - mask->lost;

  const gsize start = (gsize) changed.top * self->stride + changed.left;
  gcv_stream_copy_rows (self->stream, mask->frame.components[0].data + start, self->stride,
      self->pixels + start, self->stride, changed.right - changed.left,
      changed.bottom - changed.top);
  /* By itself, so that the algorithm's graph is the same whether or not the boxes have moved. */
  return gcv_stream_submit (self->stream, error);
}

GcvMaskView
gcv_mask_get_view (const GcvMask *mask)
{
  return mask ? (GcvMaskView){ mask->frame.components[0].data, mask->frame.components[0].stride }
              : (GcvMaskView){ 0 };
}
