/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The opencv profile's Gaussian layers. Each thread filters a column in registers; then the block
 * filters the rows of that in shared memory. */
#include "cuda/sift/search.cuh"
#include "cuda/sift/stages.h"

#define THREADS 256
/* Tall tiles read the least, and short ones finish a small plane soonest. */
#define TALL_ROWS 32
#define MEDIUM_ROWS 16
#define SHORT_ROWS 4
#define TALL_FROM_PIXELS (1 << 22)
#define MEDIUM_FROM_PIXELS (1 << 20)

template <gint RADIUS_, gint ROWS_>
struct Tile
{
  static constexpr gint RADIUS = RADIUS_, ROWS = ROWS_;
  /* The columns on either side that are only read, in whole vectors. */
  static constexpr gint MARGIN = (RADIUS + 3) / 4 * 4;
  static constexpr gint COLUMNS = THREADS - 2 * MARGIN;
  static constexpr gint READ_ROWS = ROWS + 2 * RADIUS;

  static dim3 grid (const GcvSiftPlane &plane)
  {
    return gcv_grid (plane.width, plane.height, dim3 (COLUMNS, ROWS));
  }

  static __device__ gint first_read_column ()
  {
    return (gint) blockIdx.x * COLUMNS - MARGIN;
  }

  static __device__ gint first_read_row ()
  {
    return (gint) blockIdx.y * ROWS - RADIUS;
  }

  static __device__ bool mirrors_rows (gint height)
  {
    return first_read_row () < 0 || first_read_row () + READ_ROWS > height;
  }
};

static __device__ __forceinline__ void
store_four (const GcvSiftPlane &to, const GcvSiftPlane &half, guint x, guint y, float4 values)
{
  if (x < (guint) to.width && y < (guint) to.height)
    *(float4 *) &to.data[y * to.stride + x] = values;
  if (half.data && y % 2 == 0 && x / 2 < (guint) half.width && y / 2 < (guint) half.height)
    *(float2 *) &half.data[y / 2 * half.stride + x / 2] = make_float2 (values.x, values.z);
}

template <typename T>
static __device__ __forceinline__ void
filter_tile (const gfloat (&column)[T::READ_ROWS], const GcvSiftFilter &filter,
    const GcvSiftPlane &to, const GcvSiftPlane &half)
{
  constexpr gint QUADS = THREADS / 4;
  __shared__ float4 between[T::ROWS][QUADS];

  GCV_UNROLL
  for (gint row = 0; row < T::ROWS; row++) {
    ((gfloat *) between[row])[threadIdx.x] =
        gcv_sift_convolve (&column[T::RADIUS + row], filter.taps, T::RADIUS);
  }
  __syncthreads ();

  const gint quad = threadIdx.x % QUADS;
  if (quad >= T::COLUMNS / 4)
    return;

#pragma unroll 2
  for (gint row = threadIdx.x / QUADS; row < T::ROWS; row += THREADS / QUADS) {
    gfloat values[2 * T::MARGIN + 4];

    GCV_UNROLL
    for (gint i = 0; i <= T::MARGIN / 2; i++)
      memcpy (&values[4 * i], &between[row][quad + i], sizeof (float4));

    const auto at = [&] (gint i) {
      return gcv_sift_convolve (&values[T::MARGIN + i], filter.taps, T::RADIUS);
    };
    store_four (to, half, (gint) blockIdx.x * T::COLUMNS + 4 * quad,
        (gint) blockIdx.y * T::ROWS + row, make_float4 (at (0), at (1), at (2), at (3)));
  }
}

template <typename T>
static __global__ void
__launch_bounds__ (THREADS) blur (const __grid_constant__ GcvSiftFilter filter,
    const GcvSiftPlane from, const GcvSiftPlane to, const GcvSiftPlane half)
{
  gfloat column[T::READ_ROWS];

  gcv_sift_read_column (from, T::first_read_column () + threadIdx.x, T::first_read_row (), column);
  filter_tile<T> (column, filter, to, half);
}

/* The frame's grey values from (@left, @top) on, where @left is a multiple of 4. */
template <gint ROWS, gint COLUMNS>
struct GreyWindow
{
  float4 quads[ROWS][COLUMNS / 4];

  __device__ __forceinline__ void load (const GcvFrame *frame, gint left, gint top)
  {
    constexpr gint QUADS = COLUMNS / 4, ROWS_AT_ONCE = THREADS / QUADS;
    const gint quad = threadIdx.x % QUADS, first_row = threadIdx.x / QUADS;
    const gint x = gcv_clamp (left + 4 * quad, 0, (frame->width - 1) & ~3);
    const auto load_row = [&] (const GcvFrame *source, gint row) {
      gfloat grey[4];

      gcv_frame_grey4 (source, x, gcv_clamp (top + row, 0, frame->height - 1), grey);
      return make_float4 (grey[0], grey[1], grey[2], grey[3]);
    };

    if (GcvFrame plain; gcv_sift_is_aligned_nv12 (frame, x, &plain)) {
      float4 loaded[(ROWS - 1) / ROWS_AT_ONCE + 1];

      GCV_UNROLL
      for (gint i = 0; i * ROWS_AT_ONCE < ROWS; i++)
        loaded[i] = load_row (&plain, first_row + i * ROWS_AT_ONCE);
      GCV_UNROLL
      for (gint i = 0; i * ROWS_AT_ONCE < ROWS; i++) {
        if (first_row < ROWS_AT_ONCE && first_row + i * ROWS_AT_ONCE < ROWS)
          quads[first_row + i * ROWS_AT_ONCE][quad] = loaded[i];
      }
    } else if (first_row < ROWS_AT_ONCE) {
#pragma unroll 1
      for (gint row = first_row; row < ROWS; row += ROWS_AT_ONCE)
        quads[row][quad] = load_row (frame, row);
    }
    __syncthreads ();
  }

  /* Only pixels that no result depends on ask for a place outside. */
  __device__ __forceinline__ gfloat at (gint column, gint row) const
  {
    return (
        (const gfloat *) quads[gcv_clamp (row, 0, ROWS - 1)])[gcv_clamp (column, 0, COLUMNS - 1)];
  }
};

template <typename T>
static __global__ void
__launch_bounds__ (THREADS) make_doubled_base (const __grid_constant__ GcvFrame frame,
    const __grid_constant__ GcvSiftFilter filter, const GcvSiftPlane base,
    GcvSiftCounters *counters, guint32 *claimed, guint claimed_words)
{
  static_assert (T::RADIUS % 2 == 1, "the first row read is the second of a pair");
  __shared__ GreyWindow<T::READ_ROWS / 2 + 1, THREADS / 2 + 8> window;
  const gint left = T::first_read_column () / 2 - 4, top = (T::first_read_row () - 1) / 2;
  const gint x = gcv_sift_mirror (T::first_read_column () + threadIdx.x, base.width);
  const gint near = x / 2 - left, far = gcv_sift_far_source (x, frame.width) - left;
  const auto across = [&] (gint row) {
    return gcv_sift_double (window.at (near, row), window.at (far, row));
  };
  gfloat column[T::READ_ROWS];

  gcv_sift_clear (counters, 1);
  gcv_sift_clear (claimed, claimed_words);
  window.load (&frame, left, top);
  if (T::mirrors_rows (base.height)) {
#pragma unroll
    for (gint i = 0; i < T::READ_ROWS; i++) {
      const gint y = gcv_sift_mirror (T::first_read_row () + i, base.height);

      column[i] = gcv_sift_double (
          across (y / 2 - top), across (gcv_sift_far_source (y, frame.height) - top));
    }
  } else {
#pragma unroll
    for (gint i = 0; i < T::READ_ROWS; i++)
      column[i] = gcv_sift_double (across ((i + 1) / 2), across (i / 2 + (i % 2 == 0)));
  }
  filter_tile<T> (column, filter, base, GcvSiftPlane{});
}

void
gcv_sift_opencv_make_base_cuda (const GcvSiftWork *work, const GcvFrame *frame)
{
  using T = Tile<5, TALL_ROWS>;
  const GcvSiftPyramid *pyramid = &work->pyramid;
  const GcvSiftPlane base = pyramid->octaves[0].base;

  g_assert (pyramid->filters[0].radius == T::RADIUS);
  gcv_launch (work->stream, make_doubled_base<T>, T::grid (base), THREADS, 0, *frame,
      pyramid->filters[0], base, work->search.counters, work->search.claimed,
      gcv_sift_claimed_words (pyramid));
}

template <gint RADIUS>
static void
launch_blur (GcvStream *stream, const GcvSiftFilter *filter, const GcvSiftPlane &from,
    const GcvSiftPlane &to, const GcvSiftPlane &half)
{
  const auto launch = [&] (auto tile) {
    using T = decltype (tile);
    gcv_launch (stream, blur<T>, T::grid (from), THREADS, 0, *filter, from, to, half);
  };

  g_assert (filter->radius == RADIUS);
  if (from.width * from.height >= TALL_FROM_PIXELS)
    launch (Tile<RADIUS, TALL_ROWS> ());
  else if (from.width * from.height >= MEDIUM_FROM_PIXELS)
    launch (Tile<RADIUS, MEDIUM_ROWS> ());
  else
    launch (Tile<RADIUS, SHORT_ROWS> ());
}

void
gcv_sift_opencv_blur_cuda (const GcvSiftWork *work, const GcvSiftFilter *filter, GcvSiftPlane from,
    GcvSiftPlane to, GcvSiftPlane half)
{
  switch (filter->radius) {
#define CASE(radius) \
  case radius: \
    launch_blur<radius> (work->stream, filter, from, to, half); \
    break;
    GCV_SIFT_FOR_EACH_RADIUS (CASE)
#undef CASE
    default:
      g_assert_not_reached ();
  }
}
