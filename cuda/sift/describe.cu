/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Descriptors. */
#include "cuda/sift/team.cuh"

/* The threads that walk along one row of a window. */
#define ROW_THREADS 8

/* A ring of spare cells and a ninth direction let every vote go to the same eight offsets. */
#define PADDED_CELLS (GCV_SIFT_CELLS + 2)
#define PADDED_DIRECTIONS (GCV_SIFT_DIRECTIONS + 1)

template <GcvSiftProfile PROFILE>
struct Workspace
{
  using Team = GcvSiftTeam<PROFILE>;
  /* Neighbouring gradients mostly vote alike, so neighbouring threads have copies of their own. */
  static constexpr gint COPIES = Team::PATCHES ? 4 : 8;

  alignas (16) guint32 copies[PADDED_CELLS][PADDED_CELLS][PADDED_DIRECTIONS][COPIES];
  alignas (16) guint32 bins[GCV_SIFT_DESCRIPTOR_SIZE];
  gfloat patch[Team::PATCH_SIZE];

  __device__ __forceinline__ void clear ()
  {
    constexpr gint QUADS = sizeof copies / sizeof (uint4);

    GCV_UNROLL
    for (gint first = 0; first < QUADS; first += Team::SIZE) {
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
    GCV_UNROLL
    for (gint first = 0; first < GCV_SIFT_DESCRIPTOR_SIZE; first += Team::SIZE) {
      const guint bin = first + threadIdx.x;
      const guint cell = bin / GCV_SIFT_DIRECTIONS, direction = bin % GCV_SIFT_DIRECTIONS;
      const auto &directions = copies[1 + cell / GCV_SIFT_CELLS][1 + cell % GCV_SIFT_CELLS];

      bins[bin] = sum_copies (directions[direction]) +
          (direction == 0 ? sum_copies (directions[GCV_SIFT_DIRECTIONS]) : 0);
    }
  }
};

template <GcvSiftProfile PROFILE>
static __device__ __forceinline__ void
cast_votes (const GcvSiftSpot &spot, Workspace<PROFILE> &space)
{
  using Team = GcvSiftTeam<PROFILE>;

  if constexpr (Team::PATCHES) {
    const gfloat step = GCV_SIFT_DESCRIPTOR_SPACING * spot.sigma;

    Team::visit_patch (
        spot, step * spot.cosine, step * spot.sine, space.patch, [&] (gint column, gint row) {
          space.add (gcv_sift_patch_vote (space.patch, column, row));
        });
  } else {
    const GcvSiftWindow window = gcv_sift_descriptor_window (&spot);

    for (gint y = window.top + threadIdx.x / ROW_THREADS; y <= window.bottom;
         y += Team::SIZE / ROW_THREADS) {
      const gfloat *row = gcv_sift_plane_row (&spot.plane, y);
      gint first;
      const gint count = gcv_sift_window_span (&spot, &window, y, &first);

      for (gint x = first + threadIdx.x % ROW_THREADS; x < first + count; x += ROW_THREADS)
        space.add (gcv_sift_window_vote (&spot, &row[x], x - window.x, y - window.y));
    }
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

  const guint32 limit = gcv_sift_bin_limit (gcv_sift_warp_sum (squares));
  GCV_UNROLL
  for (gint i = 0; i < 4; i++) {
    bins[i] = min (bins[i], limit);
    total += gcv_sift_bin_mass (kind, bins[i]);
  }
  total = gcv_sift_warp_sum (total);
  GCV_UNROLL
  for (gint i = 0; i < 4; i++)
    bytes |= gcv_sift_descriptor_byte (kind, bins[i], total) << 8 * i;
  return bytes;
}

template <GcvSiftProfile PROFILE>
static __global__ void
__launch_bounds__ (GCV_SIFT_TEAM_BLOCK)
    describe (const __grid_constant__ GcvSiftPyramid pyramid, const GcvSiftTally *tally,
        const GcvSiftKeypoint *keypoints, GcvSiftDescriptorKind kind, guint32 *descriptors)
{
  using Team = GcvSiftTeam<PROFILE>;
  __shared__ Workspace<PROFILE> spaces[Team::PER_BLOCK];
  Workspace<PROFILE> &space = spaces[threadIdx.y];
  const gint count = tally->rows;

  for (gint i = Team::index (); i < count; i += Team::count ()) {
    const GcvSiftSpot spot = gcv_sift_locate (PROFILE, &pyramid, &keypoints[i]);

    space.clear ();
    Team::sync ();
    cast_votes (spot, space);
    Team::sync ();
    space.merge_copies ();
    Team::sync ();
    if (threadIdx.x < GCV_WARP) {
      descriptors[(gsize) i * GCV_WARP + threadIdx.x] =
          normalise (((const uint4 *) space.bins)[threadIdx.x], kind);
    }
  }
}

void
gcv_sift_cuda_describe (
    const GcvSiftWork *work, const GcvSiftKeypoint *keypoints, guint8 *descriptors, gint rows)
{
  gcv_sift_with_team (work, [&] (auto team) {
    team.launch (work->context, describe<team.PROFILE>, rows, work->pyramid, work->search.tally,
        keypoints, work->search.params.descriptor_kind, (guint32 *) descriptors);
  });
}
