/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/launch.cuh"
#include "cuda/match/ransac.h"
#include "cuda/match/stages.h"

#include <cub/block/block_reduce.cuh>

namespace {

constexpr int SCORE_WARPS = 16;
constexpr int REFINE_THREADS = GCV_REFIT_PARTS, REFINE_WARPS = REFINE_THREADS / GCV_WARP;

static_assert (GCV_REFIT_TREE == GCV_WARP && GCV_REFIT_SUMS <= 2 * GCV_WARP, "see add_up_warp()");

/* A hypothesis for each lane, and a share of the scoring subset for each warp. */
template <GcvModelKind KIND>
__global__ void
__launch_bounds__ (SCORE_WARPS *GCV_WARP)
    hypothesise_kernel (const __grid_constant__ GcvRansac ransac)
{
  __shared__ GcvPointPair subset[GCV_SCORING_SUBSET];
  __shared__ GcvModel models[GCV_WARP];
  __shared__ int scores[GCV_WARP];
  const int lane = threadIdx.x % GCV_WARP, warp = threadIdx.x / GCV_WARP;
  const int index = blockIdx.x * GCV_WARP + lane, count = *ransac.count;
  const int samples = min (count, GCV_SCORING_SUBSET);
  int score = 0;

  if (gcv_ransac_has_too_few_matches (&ransac, count))
    return;
  if (warp == 0) {
    ransac.models[index] = models[lane] = gcv_ransac_hypothesise (&ransac, KIND, count, index);
    scores[lane] = 0;
  } else {
    for (int i = threadIdx.x - GCV_WARP; i < samples; i += (SCORE_WARPS - 1) * GCV_WARP)
      subset[i] = gcv_ransac_get_scoring_sample (&ransac, count, i);
  }
  __syncthreads ();

  const GcvModel model = models[lane];
#pragma unroll 4
  for (int i = warp; i < samples; i += SCORE_WARPS)
    score += gcv_residual_score (gcv_model_residual (&model, KIND, subset[i]), ransac.threshold);
  atomicAdd (&scores[lane], score);
  __syncthreads ();
  if (warp == 0)
    ransac.scores[index] = scores[lane];
}

/* At each level a lane hands over half of its sums, and takes over its partner's other half. Lane l
 * ends with the totals of sums 2 l and 2 l + 1, in its first two. */
template <int HALF = GCV_WARP / 2>
__device__ __forceinline__ void
add_up_warp (float (&sums)[2 * GCV_WARP])
{
  const bool upper = threadIdx.x & HALF;

#pragma unroll
  for (int k = 0; k < 2 * HALF; k++) {
    const float low = sums[k], high = sums[k + 2 * HALF];

    sums[k] = (upper ? high : low) + __shfl_xor_sync (GCV_ALL_LANES, upper ? low : high, HALF);
  }
  if constexpr (HALF > 1)
    add_up_warp<HALF / 2> (sums);
}

/* @model is in shared memory. */
template <GcvModelKind KIND>
__device__ __forceinline__ void
refit (const GcvRansac &ransac, int count, float threshold, GcvModel &model)
{
  __shared__ float warp_sums[REFINE_WARPS][2 * GCV_WARP], totals[GCV_REFIT_SUMS];
  const int lane = threadIdx.x % GCV_WARP, warp = threadIdx.x / GCV_WARP;
  const GcvModel current = model;
  float sums[2 * GCV_WARP] = {};

#pragma unroll 2
  for (int row = threadIdx.x; row < count; row += REFINE_THREADS)
    gcv_refit_add (sums, &current, KIND, threshold, ransac.pairs[row]);
  add_up_warp (sums);
  warp_sums[warp][2 * lane] = sums[0];
  warp_sums[warp][2 * lane + 1] = sums[1];
  __syncthreads ();

  if (threadIdx.x < GCV_REFIT_SUMS) {
    float total = 0;

#pragma unroll
    for (int w = 0; w < REFINE_WARPS; w++)
      total += warp_sums[w][threadIdx.x];
    totals[threadIdx.x] = total;
  }
  __syncthreads ();
  if (threadIdx.x == 0)
    gcv_refit_step (&model, KIND, totals);
  __syncthreads ();
}

__device__ __forceinline__ void
take_best (const GcvRansac &ransac, GcvModel &model)
{
  using Reduce = cub::BlockReduce<guint64, REFINE_THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  guint64 best = 0;

#pragma unroll
  for (int i = 0; i < GCV_HYPOTHESES / REFINE_THREADS; i++)
    best = max (best, gcv_ransac_rank (&ransac, i * REFINE_THREADS + threadIdx.x));
  best = Reduce (storage).Reduce (best, [] (guint64 a, guint64 b) { return max (a, b); });
  if (threadIdx.x == 0)
    model = ransac.models[~(guint32) best];
  __syncthreads ();
}

template <GcvModelKind KIND>
__device__ __forceinline__ void
count_evidence (const GcvRansac &ransac, int count, const GcvModel &model)
{
  __shared__ int all_evidence;
  int evidence = 0;

  if (threadIdx.x == 0)
    all_evidence = 0;
  __syncthreads ();
#pragma unroll 4
  for (int row = threadIdx.x; row < count; row += REFINE_THREADS)
    evidence +=
        gcv_ransac_is_inlier (&ransac, KIND, &model, row) & !gcv_ransac_is_repeat (&ransac, row);
  atomicAdd (&all_evidence, evidence);
  __syncthreads ();
  if (threadIdx.x == 0)
    gcv_ransac_write_candidate (&ransac, &model, count, all_evidence);
}

/* One block. */
template <GcvModelKind KIND>
__global__ void
__launch_bounds__ (REFINE_THREADS) refine_kernel (const __grid_constant__ GcvRansac ransac)
{
  __shared__ GcvModel model;
  const int count = *ransac.count;

  if (gcv_ransac_has_too_few_matches (&ransac, count))
    return;
  take_best (ransac, model);
#pragma unroll 1
  for (int step = 0; step < gcv_ransac_count_steps (&ransac); step++)
    refit<KIND> (ransac, count, gcv_ransac_get_step_threshold (&ransac, step), model);
  count_evidence<KIND> (ransac, count, GcvModel (model));
}

#define FOR_KIND(kernel, kind) \
  ((kind) == GCV_MODEL_HOMOGRAPHY          ? kernel<GCV_MODEL_HOMOGRAPHY> \
          : (kind) == GCV_MODEL_AFFINE     ? kernel<GCV_MODEL_AFFINE> \
          : (kind) == GCV_MODEL_SIMILARITY ? kernel<GCV_MODEL_SIMILARITY> \
                                           : kernel<GCV_MODEL_FUNDAMENTAL>)

} // namespace

void
gcv_match_hypothesise_cuda (GcvStream *stream, const GcvRansac *ransac)
{
  gcv_launch (stream, FOR_KIND (hypothesise_kernel, ransac->kind), GCV_HYPOTHESES / GCV_WARP,
      SCORE_WARPS * GCV_WARP, 0, *ransac);
}

void
gcv_match_refine_cuda (GcvStream *stream, const GcvRansac *ransac)
{
  gcv_launch (stream, FOR_KIND (refine_kernel, ransac->kind), 1, REFINE_THREADS, 0, *ransac);
}
