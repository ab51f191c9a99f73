/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Descriptors. */
#include "cuda/sift/stages.h"
#include "cuda/sift/thread-group.cuh"

/* The threads that walk along one row of a window. */
#define ROW_THREADS 8

/* A ring of spare cells and a ninth direction let every vote go to the same eight offsets. */
#define PADDED_CELLS (GCV_SIFT_CELLS + 2)
#define PADDED_DIRECTIONS (GCV_SIFT_DIRECTIONS + 1)

using WindowGroup = GcvSiftThreadGroup<GCV_SIFT_PROFILE_OPENCV>;
using PatchGroup = GcvSiftThreadGroup<GCV_SIFT_PROFILE_FAST>;

struct Histogram
{
  using Group = WindowGroup;
  /* Neighbouring gradients mostly vote alike, so neighbouring threads have copies of their own. */
  static constexpr gint COPIES = 8;

  alignas (16) guint32 copies[PADDED_CELLS][PADDED_CELLS][PADDED_DIRECTIONS][COPIES];
  alignas (16) guint32 bins[GCV_SIFT_DESCRIPTOR_SIZE];

  __device__ __forceinline__ void clear ()
  {
    constexpr gint QUADS = sizeof copies / sizeof (uint4);

    GCV_UNROLL
    for (gint first = 0; first < QUADS; first += Group::SIZE) {
      if (first + threadIdx.x < QUADS)
        ((uint4 *) copies)[first + threadIdx.x] = make_uint4 (0, 0, 0, 0);
    }
  }

  __device__ __forceinline__ void add (const GcvSiftVote &vote)
  {
    guint32 *first = &copies[vote.row][vote.column][vote.direction][threadIdx.x % COPIES];

    GCV_UNROLL
    for (gint corner = 0; corner < 8; corner++) {
      const gint down = corner >> 2, across = corner >> 1 & 1, turn = corner & 1;

      atomicAdd (first + ((down * PADDED_CELLS + across) * PADDED_DIRECTIONS + turn) * COPIES,
          gcv_sift_share (&vote, down, across, turn));
    }
  }

  static __device__ __forceinline__ guint32 sum_copies (const guint32 *votes)
  {
    guint32 sum = 0;

    GCV_UNROLL
    for (gint i = 0; i < COPIES / 4; i++) {
      const uint4 quad = ((const uint4 *) votes)[i];

      sum += quad.x + quad.y + quad.z + quad.w;
    }
    return sum;
  }

  __device__ __forceinline__ void merge_copies ()
  {
    for (guint bin = threadIdx.x; bin < GCV_SIFT_DESCRIPTOR_SIZE; bin += Group::SIZE) {
      const guint cell = bin / GCV_SIFT_DIRECTIONS, direction = bin % GCV_SIFT_DIRECTIONS;
      const auto &directions = copies[1 + cell / GCV_SIFT_CELLS][1 + cell % GCV_SIFT_CELLS];

      bins[bin] = sum_copies (directions[direction]) +
          (direction == 0 ? sum_copies (directions[GCV_SIFT_DIRECTIONS]) : 0);
    }
  }
};

static __device__ __forceinline__ void
cast_votes (const GcvSiftKeypointFrame &frame, Histogram &histogram)
{
  const GcvSiftWindow window = gcv_sift_descriptor_window (&frame);

  gcv_sift_prefetch_window (frame.plane, window);
  for (gint y = window.top + threadIdx.x / ROW_THREADS; y <= window.bottom;
       y += WindowGroup::SIZE / ROW_THREADS) {
    const gfloat *row = gcv_sift_plane_row (&frame.plane, y);
    gint first;
    const gint count = gcv_sift_window_span (&frame, &window, y, &first);

    for (gint x = first + threadIdx.x % ROW_THREADS; x < first + count; x += ROW_THREADS)
      histogram.add (gcv_sift_window_vote (&frame, &row[x], x - window.x, y - window.y));
  }
}

/* For one warp, with four bins to a lane. Returns their bytes. */
static __device__ __forceinline__ guint32
normalise (uint4 quad, GcvSiftDescriptorKind kind)
{
  guint32 bins[4] = { quad.x, quad.y, quad.z, quad.w }, bytes = 0;
  guint64 squares = 0, total = 0;

  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    squares += (guint64) bins[i] * bins[i];

  const guint32 limit = gcv_sift_bin_limit (gcv_warp_sum (squares));
  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    bins[i] = min (bins[i], limit);
    total += gcv_sift_bin_mass (kind, bins[i]);
  }
  total = gcv_warp_sum (total);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    bytes |= gcv_sift_descriptor_byte (kind, bins[i], total) << 8 * i;
  return bytes;
}

static __global__ void
__launch_bounds__ (GCV_SIFT_GROUP_BLOCK) describe_windows (
    const __grid_constant__ GcvSiftPyramid pyramid, const GcvSiftCounters *counters,
    const GcvSiftKeypoint *keypoints, GcvSiftDescriptorKind kind, guint8 *descriptors)
{
  using Group = WindowGroup;
  __shared__ Histogram histogram;
  const gint count = counters->rows;

  for (gint i = Group::index (); i < count; i += Group::count ()) {
    const GcvSiftKeypointFrame frame = gcv_sift_locate (Group::PROFILE, &pyramid, &keypoints[i]);

    histogram.clear ();
    Group::sync ();
    cast_votes (frame, histogram);
    Group::sync ();
    histogram.merge_copies ();
    Group::sync ();
    if (threadIdx.x < GCV_WARP) {
      ((guint32 *) descriptors)[(gsize) i * GCV_WARP + threadIdx.x] =
          normalise (((const uint4 *) histogram.bins)[threadIdx.x], kind);
    }
  }
}

static __global__ void
__launch_bounds__ (GCV_SIFT_GROUP_BLOCK, 8) describe_patches (
    const __grid_constant__ GcvSiftPyramid pyramid, const GcvSiftCounters *counters,
    const GcvSiftKeypoint *keypoints, GcvSiftDescriptorKind kind, guint8 *descriptors)
{
  using Group = PatchGroup;
  __shared__ gfloat patches[Group::PER_BLOCK][GCV_SIFT_PATCH * GCV_SIFT_PATCH];
  __shared__ GcvSiftColumnSums column_sums[Group::PER_BLOCK];
  const gint count = counters->rows, column = threadIdx.x % GCV_SIFT_PATCH;

  for (gint i = Group::index (); i < count; i += Group::count ()) {
    const GcvSiftKeypointFrame frame = gcv_sift_locate (Group::PROFILE, &pyramid, &keypoints[i]);
    const gfloat step = GCV_SIFT_DESCRIPTOR_SPACING * frame.sigma;
    guint32 votes[GCV_SIFT_CELLS];

    gcv_sift_sample_patch<8> (
        gcv_sift_lattice (&frame, step * frame.cosine, step * frame.sine), patches[threadIdx.y]);
    if (column < GCV_SIFT_PATCH_GRADIENTS)
      gcv_sift_sum_column (
          patches[threadIdx.y], column, threadIdx.x >= GCV_SIFT_PATCH, &column_sums[threadIdx.y]);
    Group::sync ();
    gcv_sift_sum_row (&column_sums[threadIdx.y], threadIdx.x, votes);

    const guint32 bytes = normalise (make_uint4 (votes[0], votes[1], votes[2], votes[3]), kind);
    guint8 *descriptor = &descriptors[(gsize) i * GCV_SIFT_DESCRIPTOR_SIZE];
    GCV_UNROLL
    for (gint cell = 0; cell < GCV_SIFT_CELLS; cell++)
      descriptor[gcv_sift_patch_bin (threadIdx.x, cell)] = (guint8) (bytes >> 8 * cell);
  }
}

void
gcv_sift_describe_cuda (
    const GcvSiftWork *work, const GcvSiftKeypoint *keypoints, guint8 *descriptors, gint rows)
{
  gcv_sift_with_thread_group (work, [&] (auto group) {
    group.launch (work->stream, group.PATCHES ? describe_patches : describe_windows, rows,
        work->pyramid, work->search.counters, keypoints, work->search.params.descriptor_kind,
        descriptors);
  });
}
