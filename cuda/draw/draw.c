/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/arena.h"
#include "cuda/draw/draw.h"
#include "cuda/draw/stages.h"

/* Lines of the default width are a pixel wide up to these heights, and grow from there. */
#define STROKE_REFERENCE_SIDE 720.0f
#define BORDER_REFERENCE_SIDE 1080.0f

struct _GcvPainter
{
  GcvStream *stream;
  const GcvDrawStages *stages;
  GcvArray *magma;
  GcvArena *canvas_arena;
  GcvCanvas canvas;
  /* The arrays that the work under way reads. */
  GPtrArray *imports;
};

GcvPainter *
gcv_painter_new (GcvStream *stream)
{
  GcvPainter *self = g_new0 (GcvPainter, 1);

  self->stream = stream;
  self->stages = GCV_STAGES (stream, gcv_draw_stages);
  self->imports = g_ptr_array_new_with_free_func ((GDestroyNotify) gcv_array_unref);
  return self;
}

static void
drop_canvas (GcvPainter *self)
{
  g_clear_pointer (&self->canvas_arena, gcv_arena_free);
  self->canvas = (GcvCanvas){ 0 };
}

void
gcv_painter_free (GcvPainter *self)
{
  drop_canvas (self);
  gcv_array_clear (&self->magma);
  g_ptr_array_unref (self->imports);
  g_free (self);
}

static gboolean
fit_canvas (GcvPainter *self, gint width, gint height, GError **error)
{
  if (self->canvas.width == width && self->canvas.height == height)
    return TRUE;

  drop_canvas (self);
  self->canvas_arena = gcv_arena_new_shared (self->stream, "canvas %dx%d", width, height);
  self->canvas =
      (GcvCanvas){ gcv_arena_array (self->canvas_arena, guint32, width * height), width, height };
  return gcv_arena_check (self->canvas_arena, error);
}

static gconstpointer
import (GcvPainter *self, GcvArray *array, GError **error)
{
  GcvArray *local = gcv_array_import (array, self->stream, error);

  if (!local)
    return NULL;
  g_ptr_array_add (self->imports, local);
  return local->data;
}

static gfloat
line_width (const GcvLayer *layer, const GcvFrame *frame, gfloat reference_side)
{
  if (layer->line_width > 0)
    return layer->line_width;
  return MAX (1, (gfloat) MIN (frame->width, frame->height) / reference_side);
}

static GcvMatrix
get_stretch (const GcvLayer *layer, const GcvFrame *frame)
{
  return gcv_matrix_scale (
      (gdouble) frame->width / layer->width, (gdouble) frame->height / layer->height);
}

static GcvMatrix
get_transform (const GcvLayer *layer, const GcvFrame *frame)
{
  if (!layer->placed)
    return get_stretch (layer, frame);
  return gcv_matrix_multiply (
      gcv_matrix_shift (-frame->origin_x, -frame->origin_y), layer->transform);
}

static void
narrow_matrix (GcvMatrix from, gfloat to[9])
{
  for (gint i = 0; i < 9; i++)
    to[i] = (gfloat) from.m[i];
}

static gboolean
add_strokes (GcvPainter *self, GcvComposite *pass, const GcvLayer *layer, GError **error)
{
  const GcvFrame *frame = &pass->frame;
  const GcvMatrix transform = get_transform (layer, frame);
  const gdouble *m = transform.m;
  GcvStrokes strokes = {
    .kind = layer->kind,
    .rows = import (self, layer->values, error),
    .count = layer->values->rows,
    .columns = layer->values->columns,
    .scale = (gfloat) (sqrt (fabs (m[0] * m[4] - m[1] * m[3])) / m[8]),
    .half_width = line_width (layer, frame, STROKE_REFERENCE_SIDE) / 2,
    .colour = layer->colour,
    .pending_count = layer->pending_count,
    .rows_per_count = layer->rows_per_count,
    .vetoes = pass->vetoes,
  };

  if (!strokes.rows || !fit_canvas (self, frame->width, frame->height, error))
    return FALSE;
  narrow_matrix (transform, strokes.transform);
  self->stages->stroke (self->stream, &strokes, &self->canvas);
  pass->lines = self->canvas.words;
  return TRUE;
}

static gboolean
attach_table (GcvPainter *self, GcvFill *fill, const GcvLayer *layer, GError **error)
{
  GcvArray *table = layer->table;

  if (layer->kind == GCV_LAYER_HEAT_MAP) {
    if (!self->magma)
      self->magma =
          gcv_array_new_from_host (self->stream, GCV_TYPE_U32, GCV_MAP_LEVELS, 0, gcv_magma, error);
    if (!(table = self->magma))
      return FALSE;
  }
  if (!table)
    return TRUE;

  fill->table = import (self, table, error);
  fill->table_rows = table->rows;
  fill->table_columns = table->columns;
  return fill->table != NULL;
}

static gboolean
add_fill (GcvPainter *self, GcvComposite *pass, const GcvLayer *layer, GError **error)
{
  const gint width = layer->values->columns / (layer->kind == GCV_LAYER_PICTURE ? 4 : 1);
  const gint height = layer->values->rows;
  const gfloat cell_size = (gfloat) layer->cell_size;
  const gfloat across = cell_size > 0 ? (gfloat) layer->width / cell_size : (gfloat) width;
  const gfloat down = cell_size > 0 ? (gfloat) layer->height / cell_size : (gfloat) height;
  const GcvMatrix transform = get_transform (layer, &pass->frame);
  const gboolean warped = !gcv_matrix_equal (transform, get_stretch (layer, &pass->frame));
  const GcvPoint covered = { (gfloat) (warped ? layer->width : pass->frame.width),
    (gfloat) (warped ? layer->height : pass->frame.height) };

  if (pass->fill_count == GCV_FILLS_PER_PASS) {
    self->stages->composite (self->stream, pass);
    pass->fill_count = 0;
  }

  GcvFill *fill = &pass->fills[pass->fill_count++];
  *fill = (GcvFill){
    .kind = layer->kind,
    .values = import (self, layer->values, error),
    .width = width,
    .height = height,
    .scale_x = across / covered.x,
    .scale_y = down / covered.y,
    .warped = warped,
    .covered = covered,
    .inset = 0.5f / MAX (cell_size, 1),
    .colour = gcv_rgb_unpack (layer->colour),
    .opacity = (gfloat) (layer->colour >> 24) / 255,
    .gain = layer->gain,
    .pending_peak = layer->pending_peak,
    .dark_on_light = layer->dark_on_light,
    .line_width = MAX (1, (gint) lroundf (line_width (layer, &pass->frame, BORDER_REFERENCE_SIDE))),
  };
  narrow_matrix (gcv_matrix_invert (transform), fill->transform);
  if (fill->kind == GCV_LAYER_ALPHA_MATTE && !gcv_frame_has_alpha (&pass->frame))
    fill->kind = GCV_LAYER_MATTE;
  /* An outline is twice as wide as a border, as it stands alone. */
  if (fill->kind == GCV_LAYER_OBJECTS && layer->line_width == 0)
    fill->line_width *= 2;
  pass->general |= warped || gcv_fill_is_mask (fill) || fill->kind == GCV_LAYER_ID_COLOURS;
  return fill->values && attach_table (self, fill, layer, error);
}

static void
set_colour_space (GcvComposite *pass)
{
  GcvMatrix map;

  for (gint i = 0; i < 9; i++)
    map.m[i] = pass->frame.to_bt709[i / 3][i % 3];
  map = gcv_matrix_invert (map);
  for (gint i = 0; i < 9; i++)
    pass->from_bt709[i / 3][i % 3] = (gfloat) map.m[i];
  pass->general = !pass->frame.is_srgb;
}

/* Pictures are in the frame's own colours, so they cannot share a pass that converts its ink. */
static void
draw_unconverted (GcvPainter *self, GcvComposite *pass)
{
  pass->frame.is_srgb = TRUE;
  if (pass->fill_count > 0)
    self->stages->composite (self->stream, pass);
  pass->frame.is_srgb = FALSE;
  pass->fill_count = 0;
}

static gboolean
record (GcvPainter *self, const GcvFrame *frame, const GcvLayer *layers, guint count,
    const GcvVetoes *vetoes, GError **error)
{
  GcvComposite pass = { .frame = *frame, .vetoes = vetoes ? *vetoes : (GcvVetoes){ .count = 0 } };

  set_colour_space (&pass);
  for (GcvLayerKind kind = GCV_LAYER_PICTURE; kind <= GCV_LAYER_BOXES; kind++) {
    for (const GcvLayer *layer = layers; layer < layers + count; layer++) {
      if (layer->kind != kind || gcv_array_get_size (layer->values) == 0)
        continue;
      if (!(kind <= GCV_LAYER_OBJECTS ? add_fill : add_strokes) (self, &pass, layer, error))
        return FALSE;
      if (kind == GCV_LAYER_PICTURE && !frame->is_srgb)
        draw_unconverted (self, &pass);
    }
  }
  if (pass.fill_count > 0 || pass.lines)
    self->stages->composite (self->stream, &pass);
  return TRUE;
}

static gboolean
submit (GcvPainter *self, GError **error)
{
  return self->canvas_arena ? gcv_arena_submit (self->canvas_arena, error)
                            : gcv_stream_submit (self->stream, error);
}

static gboolean
finish (GcvPainter *self, gboolean ok)
{
  if (!ok) {
    /* The canvas may still hold lines. */
    gcv_stream_discard (self->stream);
    drop_canvas (self);
  }
  g_ptr_array_set_size (self->imports, 0);
  return ok;
}

gboolean
gcv_painter_submit (GcvPainter *self, const GcvFrame *frame, const GcvLayer *layers, guint count,
    const GcvVetoes *vetoes, GError **error)
{
  gcv_trace_begin ("draw");
  const gboolean ok = record (self, frame, layers, count, vetoes, error) && submit (self, error);
  gcv_trace_end ();
  return ok || finish (self, FALSE);
}

gboolean
gcv_painter_collect (GcvPainter *self, GError **error)
{
  return finish (self, gcv_stream_wait (self->stream, error));
}
