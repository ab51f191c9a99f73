/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which regions touch, and the result. */
#include "cuda/superpixel/adjacency.h"

#include "cuda/image/pixel.h"
#include "cuda/superpixel/components.cuh"
#include "cuda/superpixel/items.cuh"
#include "cuda/superpixel/stages.h"

static __device__ __forceinline__ void
add_edge (const GcvSpWork &work, gint first, gint second)
{
  const guint64 key = gcv_sp_edge_key (first, second);

  for (guint place = gcv_sp_edge_place (&work, key);; place = (place + 1) & work.edge_mask) {
    const guint64 found =
        atomicCAS ((unsigned long long *) &work.edge_set[place], 0ull, (unsigned long long) key);

    if (found == key)
      return;
    if (found == 0)
      break;
  }

  const gint low = min (first, second), index = atomicAdd (work.edge_count, 1);
  work.edges[index] = { low, max (first, second), atomicExch (&work.edge_heads[low], index + 1) };
  atomicAdd (&work.degrees[low], 1);
}

/* Within the tile, the lane's first pixel of one of its warp's patches. */
static __device__ __forceinline__ guint
lane_corner (gint patch)
{
  return patch_corner (patch) + pixel_y (0) * TILE + pixel_x (0);
}

/* A bit for each of four pixels that has the label of the one in @others. */
static __device__ __forceinline__ guint
compare_quads (const guint *pixels, const guint *others)
{
  guint same = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    same |= pixels[i] == others[i] ? 1u << i : 0;
  return same;
}

/* Reads the lane's @labels, from pixel @first on; beyond the frame they are NO_KEY. Returns a bit
 * for each that starts a border on its left, and eight bits up, on its top. */
static __device__ __forceinline__ guint
read_patch (const GcvSpWork &work, GcvSpPoint first, guint (&labels)[LANE_PIXELS])
{
  guint rows[3][6];
  GcvSpEquality equal = {};

  GCV_UNROLL
  for (gint i = 0; i < 3; i++) {
    const gboolean inside = gcv_sp_is_inside (&work, first.x, first.y + i - 1);
    const gint *at = work.labels + (inside ? gcv_sp_index (&work, first.x, first.y + i - 1) : 0);

    unpack_quad (
        inside ? *(const uint4 *) at : make_uint4 (NO_KEY, NO_KEY, NO_KEY, NO_KEY), &rows[i][1]);
    rows[i][0] = inside && first.x > 0 ? at[-1] : NO_KEY;
    rows[i][5] = inside && first.x + 4 < work.width ? at[4] : NO_KEY;
  }
  GCV_UNROLL
  for (gint i = 0; i < 2; i++) {
    const guint *above = rows[i], *own = rows[i + 1];
    const guint to_above = compare_quads (own + 1, above + 1),
                to_left = compare_quads (own + 1, own);

    equal.own_to_left |= to_left << 4 * i;
    equal.own_to_above |= to_above << 4 * i;
    equal.left_to_above |= ((to_above & 7) << 1 | (own[0] == above[0])) << 4 * i;
    equal.right_to_both |=
        ((to_above & to_left) >> 1 | (own[5] == own[4] && own[5] == above[5] ? 8 : 0)) << 4 * i;
    GCV_UNROLL
    for (gint j = 0; j < 4; j++)
      labels[4 * i + j] = own[j + 1];
  }
  equal.above_to_left = compare_quads (rows[0] + 1, rows[0]) | (equal.own_to_left & 0xf) << 4;

  const guint columns = (1u << gcv_clamp (work.width - first.x, 0, 4)) - 1;
  const guint inside = columns * ((first.y < work.height) | (first.y + 1 < work.height) << 4);
  return (gcv_sp_left_starts (&equal) & inside & (first.x > 0 ? 0xff : 0xee)) |
      (gcv_sp_top_starts (&equal) & inside & (first.y > 0 ? 0xff : 0xf0)) << 8;
}

/* A ragged border starts many times in one place, so the block shares the starts out. */
struct BorderStarts
{
  /* Each is twice a pixel of the tile, plus 1 if the border is on its top. */
  guint16 items[2 * TILE_PIXELS];
  gint count;

  __device__ void add_edges (const GcvSpWork &work) const
  {
    for (gint i = (gint) threadIdx.x; i < count; i += TILE_THREADS) {
      const gint *at = work.labels + frame_index (work, items[i] / 2);
      const gint own = *at, other = at[items[i] % 2 ? -work.stride : -1];

      if (min (own, other) != GCV_SP_OUTSIDE)
        add_edge (work, own, other);
    }
  }
};

static __device__ __forceinline__ void
store_labels (
    const GcvSpWork &work, const guint (&labels)[LANE_PIXELS], GcvSpPoint first, gint *result)
{
  const gint x = first.x, y = first.y;

  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i += 4) {
    gint *at = result + (gsize) (y + i / 4) * work.width + x;

    if (!gcv_sp_is_inside (&work, x, y + i / 4))
      continue;
    if (work.width % 4 == 0) {
      *(uint4 *) at = make_uint4 (labels[i], labels[i + 1], labels[i + 2], labels[i + 3]);
      continue;
    }
    GCV_UNROLL
    for (gint j = 0; j < 4; j++) {
      if (x + j < work.width)
        at[j] = (gint) labels[i + j];
    }
  }
}

/* Red and green share a word, which has room for their sums over a patch. */
static __device__ __forceinline__ void
add_colours (const GcvSpWork &work, const GcvFrame &frame, const guint (&labels)[LANE_PIXELS],
    GcvSpPoint first)
{
  gfloat samples[LANE_PIXELS][3];
  uint2 values[LANE_PIXELS];

  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i += 4)
    gcv_frame_samples4 (&frame, first.x < work.width ? first.x : 0,
        min (first.y + i / 4, work.height - 1), samples + i);
  GCV_UNROLL
  for (gint i = 0; i < LANE_PIXELS; i++) {
    const GcvRgb rgb =
        gcv_frame_samples_to_rgb (&frame, samples[i][0], samples[i][1], samples[i][2]);

    values[i] =
        make_uint2 (gcv_sp_round (rgb.r) + (gcv_sp_round (rgb.g) << 16), gcv_sp_round (rgb.b));
  }
  sum_by_key (labels, values, [&] (guint label, uint2 sums) {
    const guint red_green = gcv_warp_sum (sums.x);
    const guint own =
        value_of_lane<3> ({ red_green & 0xffff, red_green >> 16, gcv_warp_sum (sums.y) });

    if (lane_index () < 3)
      atomic_add (&work.rgb_sums[3 * label + lane_index ()], own);
  });
}

/* Only the @LAST pass of a frame has a @frame and a @result. The borders come first, so that the
 * few warps that add the edges wait for memory while the others add the colours. */
template <bool LAST>
static __global__ void
__launch_bounds__ (TILE_THREADS, 4) adjacency_tiles (GcvSpWork work, GcvFrame frame, gint *result)
{
  __shared__ BorderStarts starts;
  guint labels[WARP_PATCHES][LANE_PIXELS], bits[WARP_PATCHES];

  if (threadIdx.x == 0)
    starts.count = 0;
  GCV_UNROLL
  for (gint patch = 0; patch < WARP_PATCHES; patch++)
    bits[patch] = read_patch (work, frame_point (lane_corner (patch)), labels[patch]);
  __syncthreads ();
  GCV_UNROLL
  for (gint patch = 0; patch < WARP_PATCHES; patch++) {
    append_bits (starts.items, &starts.count, bits[patch], [&] (gint bit) {
      return 2 * (lane_corner (patch) + bit % 4 + bit / 4 % 2 * TILE) + bit / 8;
    });
    if (LAST)
      store_labels (work, labels[patch], frame_point (lane_corner (patch)), result);
  }
  __syncthreads ();
  starts.add_edges (work);
  GCV_UNROLL
  for (gint patch = 0; LAST && patch < WARP_PATCHES; patch++)
    add_colours (work, frame, labels[patch], frame_point (lane_corner (patch)));
}

void
gcv_sp_find_adjacency_cuda (
    GcvStream *stream, const GcvSpWork *work, const GcvFrame *frame, gint *labels)
{
  static const GcvFrame no_frame = {};

  gcv_launch (stream, frame ? adjacency_tiles<true> : adjacency_tiles<false>,
      dim3 (work->tile_columns, work->tile_rows), TILE_THREADS, 0, *work, frame ? *frame : no_frame,
      labels);
}

/* The first row of blocks gives out the ids, and the second the places of the edges. */
static __global__ void
number_rows (GcvSpWork work, GcvSpOutput output)
{
  const gint count = work.state->count;

  if (blockIdx.y == 1) {
    place_rows (
        count, [&] (gint region) { return work.degrees[region]; },
        [&] (gint region, gint degree, gint place) { work.edge_starts[region] = place; });
    return;
  }

  const gint new_ids = place_rows (
      count, [&] (gint region) { return gcv_sp_needs_id (&work, &output, region); },
      [&] (gint region, gboolean is_new, gint place) {
        gcv_sp_publish_id (&work, &output, region, is_new ? output.next_id + place : GCV_SP_NO_ID);
      });
  if (threadIdx.x == 0 && new_ids >= 0)
    work.numbering->new_ids = new_ids;
}

static __global__ void
publish_rows (GcvSpWork work, GcvSpOutput output)
{
  if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1 && blockIdx.y == 0) {
    work.state->light_votes = 0;
    *work.report = { *work.state, *work.edge_count, output.next_id + work.numbering->new_ids };
  }
  for_item (
      work, [&] (gint region) { gcv_sp_publish_region (&work, &output, region); },
      [&] (gint edge) { gcv_sp_publish_edge (&work, &output, edge); });
}

void
gcv_sp_publish_cuda (GcvStream *stream, const GcvSpWork *work, const GcvSpOutput *output)
{
  gcv_launch (stream, number_rows, dim3 (table_blocks (work->capacity), 2), TABLE_THREADS, 0, *work,
      *output);
  gcv_launch (stream, publish_rows, item_grid (work), ITEM_THREADS, 0, *work, *output);
}
