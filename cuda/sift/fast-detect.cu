/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast profile's extrema. A block filters a tile of the base into every difference layer,
 * queues the pixels that look like extrema, and then examines those with all its threads. */
#include "cuda/sift/fast-filter.cuh"
#include "cuda/sift/search.cuh"
#include "cuda/sift/stages.h"

#define WARPS 8
#define THREADS (WARPS * GCV_WARP)
#define BLOCKS_PER_MULTIPROCESSOR 3
#define STRIP_BLOCKS 4
#define ROWS (STRIP_BLOCKS * GCV_SIFT_BLOCK_ROWS)
#define COLUMNS (WARPS * GCV_SIFT_STRIP)
/* The padding spreads a strip's rows over the banks. */
#define STRIDE (COLUMNS + 8)
#define SEARCHED_ROWS (ROWS - 2)
/* Tiles start at whole vectors, so four columns on either side go unsearched. */
#define MARGIN 4
#define SEARCHED_COLUMNS (COLUMNS - 2 * MARGIN)
/* A thread searches this many rows of a vector's width, in one layer. */
#define THREAD_ROWS 4
#define VECTORS (COLUMNS / 8)

/* Differences are held with GCV_SIFT_STEP_LIMIT added. That leaves the top bit of each half of a
 * word clear, so one subtraction compares two pairs. */
#define BOTH_HALVES 0x10001u
#define TOP_BITS (0x8000 * BOTH_HALVES)
/* Masks in the layout of find_extrema(). */
#define RIGHT_FOUR_COLUMNS 0xccccccccu
#define LEFT_FOUR_COLUMNS 0x33333333u
#define UPPER_TWO_ROWS 0x00ff00ffu

static_assert (2 * GCV_SIFT_STEP_LIMIT == 0x8000, "differences take 15 bits");
static_assert (THREADS * THREAD_ROWS == GCV_SIFT_FAST_LAYERS * ROWS * VECTORS, "one pass");
static_assert (MARGIN < GCV_SIFT_BORDER, "the first tile starts at the plane's edge");

struct Tile
{
  alignas (16) guint16 differences[GCV_SIFT_FAST_DIFFERENCES][ROWS][STRIDE];
  GcvSiftBand bands[GCV_SIFT_FAST_DIFFERENCES];
  /* Indices into the differences. */
  guint16 queue[GCV_SIFT_FAST_LAYERS * SEARCHED_ROWS * SEARCHED_COLUMNS];
  gint queued;
};

/* The tiles of all octaves, numbered in one run. */
struct Tiling
{
  struct
  {
    gint first, columns, least;
  } octaves[GCV_SIFT_FAST_OCTAVES];
};

/* Where a block's tile lies. */
struct Place
{
  gint octave, left, top;
};

static __device__ __forceinline__ Place
find_place (const Tiling &tiling)
{
  /* Coarse tiles have the most extrema, so they start first. */
  const gint number = gridDim.x - 1 - blockIdx.x;
  gint octave = 0;

  GCV_UNROLL
  for (gint i = 1; i < GCV_SIFT_FAST_OCTAVES; i++)
    octave += number >= tiling.octaves[i].first;

  const guint tile = number - tiling.octaves[octave].first;
  const guint columns = tiling.octaves[octave].columns;
  return { octave, (gint) (tile % columns) * SEARCHED_COLUMNS,
    GCV_SIFT_BORDER - 1 + (gint) (tile / columns) * SEARCHED_ROWS };
}

/* The first difference still lacks the base, which only examining needs. */
static __device__ __forceinline__ void
make_differences (Tile &tile, const GcvSiftPyramid &pyramid, Place place)
{
  const GcvSiftPlane base = pyramid.octaves[place.octave].base;
  GcvSiftStrip<STRIP_BLOCKS> strip;
  const gint left = place.left + threadIdx.y * GCV_SIFT_STRIP;
  const gint column = threadIdx.y * GCV_SIFT_STRIP + strip.column ();
  const guint word = threadIdx.y * GCV_WARP + threadIdx.x;
  const bool copies = word < sizeof tile.bands / sizeof (guint);
  const guint band_word = copies ? __ldg ((const guint *) &pyramid.bands[1] + word) : 0;
  uint2 below[STRIP_BLOCKS] = {};

  strip.load (base, left, place.top);
  if (copies)
    ((guint *) tile.bands)[word] = band_word;
  __syncthreads ();

  GCV_UNROLL
  for (gint layer = 0; layer < GCV_SIFT_FAST_DIFFERENCES; layer++) {
    const GcvSiftWeights weights (&tile.bands[layer]);

    weights.filter<GCV_SIFT_TO_STEPS> (strip, [&] (gint block, guint upper, guint lower) {
      guint16 *at = &tile.differences[layer][GCV_SIFT_BLOCK_ROWS * block + strip.row ()][column];

      *(guint *) at = GCV_SIFT_STEP_LIMIT * BOTH_HALVES + upper - below[block].x;
      *(guint *) (at + STRIDE) = GCV_SIFT_STEP_LIMIT * BOTH_HALVES + lower - below[block].y;
      below[block] = make_uint2 (upper, lower);
    });
  }
}

/* Sets the top bit of each half in which @a is at least @b. */
static __device__ __forceinline__ guint
reaches (guint a, guint b)
{
  return TOP_BITS + a - b;
}

/* The pairs that start half a word further on. */
static __device__ __forceinline__ guint
straddle (guint word, guint next)
{
  return __byte_perm (word, next, 0x5432);
}

/* A bit for each of the thread's pixels that is further from 0 than @least, and that beats its four
 * nearest neighbours and the one in the next layer as gcv_sift_is_extremum() has it.
 *
 * A word holds two pixels, and a comparison leaves its answers in bits 15 and 31. Shifting each
 * word's answers in from there lays the thread's 4 rows of 8 columns out by nibbles:
 *
 *     bit      31..28  27..24  23..20  19..16    15..12  11..8  7..4  3..0
 *     row         3       2       1       0         3      2      1     0
 *     columns  7 5 3 1 in each nibble            6 4 2 0 in each nibble
 */
static __device__ __forceinline__ guint
find_extrema (const guint16 *corner, gint least)
{
  const guint high = (GCV_SIFT_STEP_LIMIT + least + 1) * BOTH_HALVES;
  const guint low = (GCV_SIFT_STEP_LIMIT - least) * BOTH_HALVES;
  guint rows[THREAD_ROWS + 2][5], beaten = 0;

  GCV_UNROLL
  for (gint row = 0; row < THREAD_ROWS + 2; row++) {
    const uint4 words = *(const uint4 *) (corner + (row - 1) * STRIDE);

    memcpy (rows[row], &words, sizeof words);
  }

  GCV_UNROLL
  for (gint row = 1; row <= THREAD_ROWS; row++) {
    const uint4 next_layer = *(const uint4 *) (corner + (ROWS + row - 1) * STRIDE);
    const guint above[4] = { next_layer.x, next_layer.y, next_layer.z, next_layer.w };
    guint *own = rows[row], rightwards[5];

    own[4] = __shfl_down_sync (GCV_ALL_LANES, own[0], 1);
    GCV_UNROLL
    for (gint i = 0; i < 4; i++)
      rightwards[i + 1] = reaches (own[i], straddle (own[i], own[i + 1]));
    rightwards[0] = __shfl_up_sync (GCV_ALL_LANES, rightwards[4], 1);

    /* At a maximum all of these are set, and at a minimum none. */
    GCV_UNROLL
    for (gint i = 0; i < 4; i++) {
      const guint right = rightwards[i + 1], left = ~straddle (rightwards[i], right);
      const guint down = reaches (own[i], rows[row + 1][i]);
      const guint up = ~reaches (rows[row - 1][i], own[i]);
      const guint mixed = (right ^ left) | (right ^ down) | (right ^ up) |
          (right ^ reaches (own[i], above[i])) | (right ^ reaches (own[i], high)) |
          (right ^ reaches (own[i], low));

      beaten = beaten >> 1 | (mixed & TOP_BITS);
    }
  }
  return ~beaten;
}

static __device__ __forceinline__ void
queue_extrema (Tile &tile, gint thread, gint least)
{
  /* Rows count on through the layers. A layer's last threads reach past it, to no effect. */
  const gint row = ROWS + 1 + thread / VECTORS * THREAD_ROWS, vector = thread % VECTORS;
  const gint corner = row * STRIDE + 8 * vector;
  const guint columns = vector == 0 ? RIGHT_FOUR_COLUMNS
      : vector == VECTORS - 1       ? LEFT_FOUR_COLUMNS
                                    : ~0u;
  const guint rows = row % ROWS + THREAD_ROWS > ROWS ? UPPER_TWO_ROWS : ~0u;
  guint found = find_extrema (&tile.differences[0][0][0] + corner, least) & columns & rows;

  if (!found)
    return;

  guint16 *entry = &tile.queue[atomicAdd (&tile.queued, __popc (found))];
  for (; found; found &= found - 1) {
    const guint bit = __ffs (found) - 1;

    *entry++ = corner + bit / 4 % THREAD_ROWS * STRIDE + bit % 4 * 2 + bit / 16;
  }
}

static __global__ void
__launch_bounds__ (THREADS, BLOCKS_PER_MULTIPROCESSOR)
    detect (const __grid_constant__ GcvSiftPyramid pyramid,
        const __grid_constant__ GcvSiftSearch search, const __grid_constant__ Tiling tiling)
{
  extern __shared__ uint4 memory[];
  Tile &tile = *(Tile *) memory;
  const Place place = find_place (tiling);
  const gint thread = threadIdx.y * GCV_WARP + threadIdx.x;

  if (thread == 0)
    tile.queued = 0;
  make_differences (tile, pyramid, place);
  __syncthreads ();
  queue_extrema (tile, thread, tiling.octaves[place.octave].least);
  __syncthreads ();

  const GcvSiftPlane &base = pyramid.octaves[place.octave].base;
#pragma unroll 1
  for (gint i = thread; i < tile.queued; i += THREADS) {
    const gint number = tile.queue[i];
    const GcvSiftSite site = { place.octave, number / (ROWS * STRIDE), place.left + number % STRIDE,
      place.top + number / STRIDE % ROWS };
    const guint16 *corner = &tile.differences[0][0][0] + number - (ROWS + 1) * STRIDE - 1;
    GcvSiftCandidate candidate;
    GcvSiftCube cube;

    GCV_UNROLL
    for (gint j = 0; j < 27; j++) {
      cube.at[j / 9][j / 3 % 3][j % 3] = gcv_sift_steps_to_grey (
          corner[(j / 9 * ROWS + j / 3 % 3) * STRIDE + j % 3] - GCV_SIFT_STEP_LIMIT);
    }
    if (!gcv_sift_is_inside (&base, site.x, site.y))
      continue;
    if (site.layer == 1) {
      cube.at[0][1][1] -= gcv_sift_steps_to_grey (
          GCV_SIFT_STEPS_PER_LEVEL * __ldg (&base.levels[site.y * base.stride + site.x]));
    }
    if (gcv_sift_fast_examine (&pyramid, &search, site, &cube, &candidate))
      gcv_sift_add_candidate (search, candidate);
  }
}

void
gcv_sift_fast_detect_cuda (const GcvSiftWork *work)
{
  Tiling tiling;
  gint tiles = 0;

  /* An octave that does not exist has a size of 0. */
  for (gint octave = 0; octave < GCV_SIFT_FAST_OCTAVES; octave++) {
    const GcvSiftPlane *base = &work->pyramid.octaves[octave].base;
    const dim3 grid = gcv_grid (MAX (base->width - GCV_SIFT_BORDER - MARGIN, 0),
        MAX (base->height - 2 * GCV_SIFT_BORDER, 0), dim3 (SEARCHED_COLUMNS, SEARCHED_ROWS));

    tiling.octaves[octave] = { tiles, (gint) grid.x,
      gcv_sift_least_steps (&work->search.params, octave) };
    tiles += grid.x * grid.y;
  }
  gcv_launch (work->stream, detect, tiles, dim3 (GCV_WARP, WARPS), sizeof (Tile), work->pyramid,
      work->search, tiling);
}
