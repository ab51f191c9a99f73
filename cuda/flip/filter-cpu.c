/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The filter stage on the CPU. A worker goes down a tile row by row, with a ring of converted rows
 * that stays in its cache. It filters down the columns first, then along the row. */
#include "cuda/core/threads.h"
#include "cuda/flip/composite.h"
#include "cuda/flip/pool.h"
#include "cuda/flip/stages.h"
#include "cuda/image/pixel.h"
#include "cuda/image/rows.h"

#define TILE_WIDTH 384
#define TILE_HEIGHT 136
/* Values that are summed in registers at a time. */
#define RUN 32
#define LANES 8
#define RING_ROWS (2 * GCV_FLIP_MAX_RADIUS + 1)
/* A tile, its halo, and what rounding up to whole runs adds. */
#define ROW_SIZE (TILE_WIDTH + 2 * GCV_FLIP_CENTRE_TAP + RUN)

typedef gfloat Row[ROW_SIZE];
/* Spelt out, because GCC's vectoriser leaves the convolution scalar. */
typedef gfloat Lanes
    __attribute__ ((vector_size (LANES * sizeof (gfloat)), aligned (4), may_alias));

typedef struct
{
  Row rings[2][RING_ROWS][3];
  Row first_pass[GCV_FLIP_FILTERS];
  Row colour[GCV_FLIP_FILTERS], derivatives[4];
  Row features[2][GCV_FLIP_FEATURES];
} Scratch;

typedef struct
{
  const GcvFlipFilterState *state;
  const GcvFlipTask *task;
} Work;

typedef struct
{
  const GcvFlipTaps *taps;
  const GcvFlipTask *task;
  Scratch *scratch;
  gint left, width;
  /* The columns on either side that the filters reach. Even, as chroma is shared by two. */
  gint halo;
  gint exposure, background;
  gboolean composites;
} Tile;

gsize
gcv_flip_get_scratch_size_cpu (const GcvStream *stream)
{
  return sizeof (Scratch) * gcv_get_worker_count ();
}

gsize
gcv_flip_count_features_cpu (GcvStream *stream, const GcvFlipTaps *taps, gint width, gint height)
{
  return (gsize) GCV_FLIP_FEATURES * width * height;
}

GCV_INLINE void
store_opponent (Row *planes, gint index, GcvFlipOpponent colour)
{
  planes[0][index] = colour.y;
  planes[1][index] = colour.cx;
  planes[2][index] = colour.cz;
}

/* Both read @count pixels from (@x, @y) into @planes, from @index on. */
GCV_VECTORISED static void
read_frame (const GcvFrame *frame, gint x, gint y, gint count, Row *planes, gint index)
{
  GcvFrame part = *frame;

  gcv_frame_crop (&part, x, 0, count, frame->height);
  gcv_frame_read_rgb_row (&part, y, planes[0] + index, planes[1] + index, planes[2] + index);

#pragma omp simd
  for (gint i = index; i < index + count; i++) {
    store_opponent (planes, i,
        gcv_flip_opponent_from_srgb ((GcvRgb){ planes[0][i], planes[1][i], planes[2][i] }));
  }
}

GCV_VECTORISED static void
read_light (const Tile *tile, gint picture, gint x, gint y, gint count, Row *planes, gint index)
{
  const GcvFlipTask *task = tile->task;
  const gsize plane_size = (gsize) task->width * task->height;
  const gfloat *light = task->linear[picture] + (gsize) y * task->width + x;
  const gfloat gain = gcv_flip_exposure_gain (task->exposures, tile->exposure);
  const GcvFlipToneMapper mapper = task->tone_mapper;

#pragma GCC ivdep
  for (gint i = 0; i < count; i++) {
    store_opponent (planes, index + i,
        gcv_flip_opponent_from_exposed (mapper, gcv_flip_expose (light, plane_size, i, gain)));
  }
}

GCV_VECTORISED static void
read_composite (const Tile *tile, gint picture, gint x, gint y, gint count, Row *planes, gint index)
{
  const GcvFlipTask *task = tile->task;
  const gfloat gain =
      task->exposures ? gcv_flip_exposure_gain (task->exposures, tile->exposure) : 1;

  for (gint i = 0; i < count; i++) {
    store_opponent (planes, index + i,
        gcv_flip_read_composite (task, picture, x + i, y, gain, (gfloat) tile->background));
  }
}

static Row *
ring_row (const Tile *tile, gint picture, gint y)
{
  const gint radius = tile->taps->radius;

  return tile->scratch->rings[picture][(y + radius) % (2 * radius + 1)];
}

/* The ring's row starts at the left of the halo. Outside the picture, its edge repeats. */
static void
convert_row (const Tile *tile, gint picture, gint y)
{
  const GcvFlipTask *task = tile->task;
  const gint origin = tile->left - tile->halo, size = tile->width + 2 * tile->halo;
  const gint begin = MAX (-origin, 0), end = MIN (size, task->width - origin);
  const gint row = gcv_clamp (y, 0, task->height - 1);
  Row *planes = ring_row (tile, picture, y);

  if (tile->composites)
    read_composite (tile, picture, origin + begin, row, end - begin, planes, begin);
  else if (task->exposures)
    read_light (tile, picture, origin + begin, row, end - begin, planes, begin);
  else
    read_frame (&task->frames[picture], origin + begin, row, end - begin, planes, begin);

  for (gint c = 0; c < 3; c++) {
    for (gint i = 0; i < begin; i++)
      planes[c][i] = planes[c][begin];
    for (gint i = end; i < size; i++)
      planes[c][i] = planes[c][end - 1];
  }
}

GCV_INLINE void
convolve_run (const gfloat *weights, gint radius, gboolean odd, const gfloat *const *lines, gint x,
    gfloat *out)
{
  Lanes sums[RUN / LANES];

  GCV_UNROLL
  for (gint i = 0; i < RUN / LANES; i++)
    sums[i] = weights[0] * ((const Lanes *) (lines[0] + x))[i];
  for (gint k = 1; k <= radius; k++) {
    const Lanes *after = (const Lanes *) (lines[k] + x), *before = (const Lanes *) (lines[-k] + x);

    GCV_UNROLL
    for (gint i = 0; i < RUN / LANES; i++)
      sums[i] += weights[k] * (odd ? after[i] - before[i] : after[i] + before[i]);
  }
  GCV_UNROLL
  for (gint i = 0; i < RUN / LANES; i++)
    ((Lanes *) (out + x))[i] = sums[i];
}

/* @lines[k] is the line at offset k, which may be negative. Rounds @count up to whole runs. */
GCV_VECTORISED static void
convolve (const GcvFlipTaps *taps, GcvFlipFilter filter, const gfloat *const *lines, gint count,
    gfloat *out)
{
  const gfloat *weights = taps->weights[filter] + GCV_FLIP_CENTRE_TAP;

  for (gint x = 0; x < count; x += RUN) {
    if (filter == GCV_FLIP_SLOPE)
      convolve_run (weights, taps->radii[filter], TRUE, lines, x, out);
    else
      convolve_run (weights, taps->radii[filter], FALSE, lines, x, out);
  }
}

static void
filter_down (const Tile *tile, gint picture, gint y)
{
  const gint radius = tile->taps->radius;
  const gfloat *lines[3][RING_ROWS];

  for (gint k = -radius; k <= radius; k++) {
    Row *planes = ring_row (tile, picture, y + k);

    for (gint c = 0; c < 3; c++)
      lines[c][radius + k] = planes[c];
  }
  for (gint filter = 0; filter < GCV_FLIP_FILTERS; filter++) {
    convolve (tile->taps, filter, lines[gcv_flip_filter_channel (filter)] + radius,
        tile->width + 2 * tile->halo, tile->scratch->first_pass[filter]);
  }
}

static void
filter_across (const Tile *tile, GcvFlipFilter down, GcvFlipFilter across, gfloat *out)
{
  const gint radius = tile->taps->radii[across];
  const gfloat *lines[RING_ROWS];

  for (gint k = -radius; k <= radius; k++)
    lines[radius + k] = tile->scratch->first_pass[down] + tile->halo + k;
  convolve (tile->taps, across, lines + radius, tile->width, out);
}

GCV_VECTORISED static void
describe_row (const Tile *tile, gint picture, gint y)
{
  static const GcvFlipFilter blurs[] = { GCV_FLIP_BLUR_Y, GCV_FLIP_BLUR_CX, GCV_FLIP_BLUR_CZ_WIDE,
    GCV_FLIP_BLUR_CZ_NARROW };
  Row *colour = tile->scratch->colour, *derivatives = tile->scratch->derivatives;
  Row *out = tile->scratch->features[picture];
  const gint width = tile->width;

  filter_down (tile, picture, y);
  for (guint i = 0; i < G_N_ELEMENTS (blurs); i++)
    filter_across (tile, blurs[i], blurs[i], colour[blurs[i]]);
  filter_across (tile, GCV_FLIP_SMOOTH, GCV_FLIP_SLOPE, derivatives[0]);
  filter_across (tile, GCV_FLIP_SLOPE, GCV_FLIP_SMOOTH, derivatives[1]);
  filter_across (tile, GCV_FLIP_SMOOTH, GCV_FLIP_CURVATURE, derivatives[2]);
  filter_across (tile, GCV_FLIP_CURVATURE, GCV_FLIP_SMOOTH, derivatives[3]);

#pragma GCC ivdep
  for (gint x = 0; x < width; x++) {
    gfloat features[GCV_FLIP_FEATURES];

    gcv_flip_describe_colour (colour[GCV_FLIP_BLUR_Y][x], colour[GCV_FLIP_BLUR_CX][x],
        colour[GCV_FLIP_BLUR_CZ_WIDE][x] + colour[GCV_FLIP_BLUR_CZ_NARROW][x], features);
    features[GCV_FLIP_EDGE] = gcv_flip_length (derivatives[0][x], derivatives[1][x]);
    features[GCV_FLIP_POINT] = gcv_flip_length (derivatives[2][x], derivatives[3][x]);
    GCV_UNROLL
    for (gint feature = 0; feature < GCV_FLIP_FEATURES; feature++)
      out[feature][x] = features[feature];
  }
}

GCV_VECTORISED static void
compare_row (const Tile *tile, gint y)
{
  const GcvFlipTask *task = tile->task;
  Row *first = tile->scratch->features[0], *second = tile->scratch->features[1];
  gfloat *map = task->map + (gsize) y * task->width + tile->left;
  const gint width = tile->width;

  if (tile->exposure == 0 && tile->background == 0)
    memset (map, 0, width * sizeof *map);

#pragma GCC ivdep
  for (gint x = 0; x < width; x++) {
    gfloat change[GCV_FLIP_FEATURES];

    GCV_UNROLL
    for (gint feature = 0; feature < GCV_FLIP_FEATURES; feature++)
      change[feature] = first[feature][x] - second[feature][x];

    const gfloat error = gcv_flip_error (change);
    map[x] = MAX (map[x], error);
  }
}

static void
finish_row (const Tile *tile, gint y)
{
  const GcvFlipTask *task = tile->task;
  const GcvFlipMode mode = task->mode;
  const gsize size = tile->width * sizeof (gfloat);

  for (gint feature = 0; mode != GCV_FLIP_COMPARE_PAIR && feature < GCV_FLIP_FEATURES; feature++) {
    gfloat *kept =
        task->features + (gsize) (y * GCV_FLIP_FEATURES + feature) * task->width + tile->left;

    if (mode != GCV_FLIP_KEEP_FEATURES)
      memcpy (tile->scratch->features[1][feature], kept, size);
    if (mode != GCV_FLIP_COMPARE_WITH_FEATURES)
      memcpy (kept, tile->scratch->features[0][feature], size);
  }
  if (mode != GCV_FLIP_KEEP_FEATURES)
    compare_row (tile, y);
}

static void
filter_tile (const Tile *tile, gint top, gint bottom)
{
  const gint pictures = tile->task->mode == GCV_FLIP_COMPARE_PAIR ? 2 : 1;
  const gint radius = tile->taps->radius;

  for (gint y = top - 2 * radius; y < bottom; y++) {
    for (gint picture = 0; picture < pictures; picture++) {
      convert_row (tile, picture, y + radius);
      if (y >= top)
        describe_row (tile, picture, y);
    }
    if (y >= top)
      finish_row (tile, y);
  }
}

static void
filter_tiles (gpointer data, gint begin, gint end, gint worker)
{
  const Work *work = data;
  const GcvFlipTask *task = work->task;
  const gint across = gcv_div_up (task->width, TILE_WIDTH);
  const gint exposures = task->exposures ? task->exposures->count : 1;
  const gint backgrounds = gcv_flip_count_backgrounds (task);

  for (gint index = begin; index < end; index++) {
    const gint left = index % across * TILE_WIDTH, top = index / across * TILE_HEIGHT;
    Tile tile = { &work->state->taps, task, (Scratch *) work->state->scratch + worker, left,
      MIN (TILE_WIDTH, task->width - left), gcv_div_up (work->state->taps.radius, 2) * 2, 0, 0,
      task->mask.data || backgrounds > 1 };

    for (; tile.exposure < exposures; tile.exposure++) {
      for (tile.background = 0; tile.background < backgrounds; tile.background++)
        filter_tile (&tile, top, MIN (top + TILE_HEIGHT, task->height));
    }
  }
}

void
gcv_flip_filter_cpu (GcvStream *stream, const GcvFlipFilterState *state, const GcvFlipTask *task)
{
  const gint tiles = gcv_div_up (task->width, TILE_WIDTH) * gcv_div_up (task->height, TILE_HEIGHT);
  Work work = { state, task };

  gcv_parallel_for (tiles, 1, filter_tiles, &work);
  if (task->mode != GCV_FLIP_KEEP_FEATURES)
    gcv_flip_pool_cpu (task);
}
