/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The opencv profile's refinement, by a warp with an extremum in each lane. Where one of them needs
 * the layer that is not stored, all lanes make it together. */
#pragma once

#include "cuda/sift/search.cuh"

/* The three rows of a cube, filtered along the columns. Padded, to spread them over the banks. */
typedef gfloat GcvSiftBetween[3][GCV_WARP + 3];

static_assert (GCV_SIFT_LAST_LAYER_SPAN <= GCV_WARP, "a lane for each column");

/* Fills the top of @cube in lane @owner, in the same order of operations as a stored layer. */
static __device__ __forceinline__ void
gcv_sift_complete_cube (const GcvSiftPyramid &pyramid, GcvSiftBetween &between, GcvSiftSite site,
    gint owner, GcvSiftCube &cube)
{
  constexpr gint RADIUS = GCV_SIFT_MAX_RADIUS, SPAN = GCV_SIFT_LAST_LAYER_SPAN;
  const GcvSiftPlane from =
      gcv_sift_octave_layer (&pyramid.octaves[site.octave], GCV_SIFT_STORED_LAYERS - 1);
  const gfloat *taps = pyramid.filters[GCV_SIFT_STORED_LAYERS].taps;
  const gint lane = threadIdx.x, x = lane % 3, y = lane / 3 % 3;
  const gint left = __shfl_sync (GCV_ALL_LANES, site.x, owner) - SPAN / 2;
  const gint top = __shfl_sync (GCV_ALL_LANES, site.y, owner) - SPAN / 2;
  const gfloat stored = __ldg (gcv_sift_plane_row (&from, top + RADIUS + y) + left + RADIUS + x);
  gfloat column[SPAN];

  gcv_sift_read_column (from, left + min (lane, SPAN - 1), top, column);
  GCV_UNROLL
  for (gint row = 0; row < 3; row++)
    between[row][lane] = gcv_sift_convolve (&column[RADIUS + row], taps, RADIUS);
  __syncwarp ();

  const gfloat difference = gcv_sift_convolve (&between[y][RADIUS + x], taps, RADIUS) - stored;
  __syncwarp ();
  GCV_UNROLL
  for (gint i = 0; i < 9; i++) {
    const gfloat value = __shfl_sync (GCV_ALL_LANES, difference, i);

    if (lane == owner)
      cube.at[2][i / 3][i % 3] = value;
  }
}

/* For all lanes of a warp, with sites of one octave. Adds the candidates of the @active ones. */
static __device__ __forceinline__ void
gcv_sift_refine (const GcvSiftPyramid &pyramid, const GcvSiftSearch &search,
    GcvSiftBetween &between, GcvSiftSite site, bool active)
{
  const GcvSiftOctave &octave = pyramid.octaves[site.octave];

  for (gint fits = 1; __any_sync (GCV_ALL_LANES, active); fits++) {
    GcvSiftCandidate candidate;
    GcvSiftCube cube;

    if (active)
      gcv_sift_read_cube (&octave, &site, &cube);
    for (guint owners = __ballot_sync (GCV_ALL_LANES, active && gcv_sift_needs_last_layer (&site));
         owners; owners &= owners - 1)
      gcv_sift_complete_cube (pyramid, between, site, __ffs (owners) - 1, cube);

    active = active && (fits > 1 || gcv_sift_is_extremum (GCV_SIFT_PROFILE_OPENCV, &cube));
    if (!active)
      continue;

    const GcvSiftFit fit = gcv_sift_fit_jointly (&cube);
    if (gcv_sift_has_settled (&fit) &&
        gcv_sift_accept (GCV_SIFT_PROFILE_OPENCV, &pyramid, &search, site, &fit, &candidate))
      gcv_sift_add_candidate (search, candidate);
    active = gcv_sift_move (&octave, &fit, fits, &site);
  }
}
