/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two nearest neighbours on integer tensor cores.
 *
 * A block keeps its queries in registers, and streams a span of the candidates through shared
 * memory. Each product becomes a key, 64 (|c|^2 - 2 q.c) plus the candidate's place in its chunk,
 * in one multiply-add, and the two least keys stay in registers. With few queries the candidates
 * are split into several spans to fill the GPU, and the last block to finish merges them.
 *
 * A dot product does not care about the order of its terms, so each lane takes 16 adjacent bytes of
 * a row where the instruction's layout has them scattered. */
#include "cuda/core/launch.cuh"
#include "cuda/match/search.h"
#include "cuda/match/stages.h"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define HAS_WGMMA
#include "cuda/match/wgmma.cuh"
#endif

namespace {

constexpr int WARPS = 8;
constexpr int THREADS = WARPS * GCV_WARP;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;
/* The instruction multiplies a tile of 16 queries by a group of 8 candidates. A quad of lanes holds
 * a part, 64 bytes, of each row. */
constexpr int TILE = 16, GROUP = 8, QUAD = 4, PART = QUAD * sizeof (uint4);
constexpr int WARP_TILES = 2;
/* Of queries, for each quad. */
constexpr int ROWS = WARP_TILES * TILE / GROUP;
constexpr int BLOCK_QUERIES = WARPS * WARP_TILES * TILE;
constexpr int CHUNK_BITS = 6, CHUNK = 1 << CHUNK_BITS;
constexpr int CHUNK_GROUPS = CHUNK / GROUP, WARP_GROUPS = CHUNK_GROUPS / WARPS;
constexpr int NO_KEY = G_MAXINT32;

/* A search is split only while its blocks number no more than this, which bounds the scratch. */
constexpr int MAX_SPLIT_BLOCKS = 500;
constexpr int MAX_SPANS = 32;
/* A block's start and finish cost about as much as this many chunks. */
constexpr int BLOCK_OVERHEAD = 3;

struct Scratch
{
  int4 nearest[MAX_SPLIT_BLOCKS][BLOCK_QUERIES];
  /* Zero between launches. */
  unsigned finished_spans[MAX_SPLIT_BLOCKS];
};

template <int PARTS>
struct alignas (128) Chunk
{
#ifdef HAS_WGMMA
  /* Each of a lane's four words is in a block of its own. */
  unsigned words[CHUNK_GROUPS][PARTS][4][GCV_WARP];
#else
  uint4 bytes[CHUNK_GROUPS][PARTS][GCV_WARP];
#endif
  int keys[CHUNK];
};

/* A lane's quarter of a descriptor. */
template <int PARTS>
struct Row
{
  uint4 parts[PARTS];
};

/* A lane's two least keys for one query, and the chunk that the least came from. */
struct Least
{
  int first = NO_KEY, second = NO_KEY, chunk = 0;
};

__device__ __forceinline__ int
lane ()
{
  return threadIdx.x % GCV_WARP;
}

__device__ __forceinline__ int
warp ()
{
  return threadIdx.x / GCV_WARP;
}

/* Zeros from @end on. */
template <int PARTS>
__device__ __forceinline__ Row<PARTS>
load_row (const guint8 *rows, int index, int end)
{
  const uint4 *from = (const uint4 *) rows + (size_t) index * PARTS * QUAD + lane () % QUAD;
  Row<PARTS> row;

#pragma unroll
  for (int p = 0; p < PARTS; p++)
    row.parts[p] = index < end ? __ldg (from + p * QUAD) : make_uint4 (0, 0, 0, 0);
  return row;
}

template <int PARTS>
__device__ __forceinline__ int
squared_norm (const Row<PARTS> &row)
{
  unsigned sum = 0;

#pragma unroll
  for (int p = 0; p < PARTS; p++) {
    const uint4 v = row.parts[p];

    sum = __dp4a (v.x, v.x, __dp4a (v.y, v.y, __dp4a (v.z, v.z, __dp4a (v.w, v.w, sum))));
  }
  sum += __shfl_xor_sync (GCV_ALL_LANES, sum, 1);
  return sum + __shfl_xor_sync (GCV_ALL_LANES, sum, 2);
}

/* The place in a chunk of the candidate that this quad fetches as its @i-th. */
__device__ __forceinline__ int
fetched_place (int i)
{
  return (warp () * WARP_GROUPS + i) * GROUP + lane () / QUAD;
}

template <int PARTS>
__device__ __forceinline__ void
fetch_chunk (Row<PARTS> (&rows)[WARP_GROUPS], const guint8 *candidates, int begin, int end)
{
#pragma unroll
  for (int i = 0; i < WARP_GROUPS; i++)
    rows[i] = load_row<PARTS> (candidates, begin + fetched_place (i), end);
}

template <int PARTS>
__device__ __forceinline__ void
store_part (Chunk<PARTS> &chunk, int group, int part, uint4 bytes)
{
#ifdef HAS_WGMMA
  const unsigned words[] = { bytes.x, bytes.y, bytes.z, bytes.w };

#pragma unroll
  for (int i = 0; i < 4; i++)
    chunk.words[group][part][i][lane ()] = words[i];
#else
  chunk.bytes[group][part][lane ()] = bytes;
#endif
}

template <int PARTS>
__device__ __forceinline__ void
store_chunk (Chunk<PARTS> &chunk, const Row<PARTS> (&rows)[WARP_GROUPS], int count)
{
#pragma unroll
  for (int i = 0; i < WARP_GROUPS; i++) {
    const int place = fetched_place (i);
    const int norm = squared_norm (rows[i]);

#pragma unroll
    for (int p = 0; p < PARTS; p++)
      store_part (chunk, warp () * WARP_GROUPS + i, p, rows[i].parts[p]);
    if (lane () % QUAD == 0)
      chunk.keys[place] = place < count ? norm * CHUNK + place : NO_KEY;
  }
#ifdef HAS_WGMMA
  gcv_wgmma_publish ();
#endif
}

/* Takes in a query's products with two candidates. */
__device__ __forceinline__ void
rank_pair (Least &least, int2 keys, int2 dots)
{
  const int a = keys.x - 2 * CHUNK * dots.x, b = keys.y - 2 * CHUNK * dots.y;
  const int low = min (a, b);

  least.second = min (min (least.second, max (a, b)), max (least.first, low));
  least.first = min (least.first, low);
}

template <int PARTS>
__device__ __forceinline__ int2
get_keys (const Chunk<PARTS> &chunk, int group)
{
  return ((const int2 *) chunk.keys)[group * QUAD + lane () % QUAD];
}

#ifdef HAS_WGMMA

template <int PARTS>
__device__ __forceinline__ void
rank_chunk (Least (&least)[ROWS], const Row<PARTS> (&queries)[ROWS], const Chunk<PARTS> &chunk)
{
#pragma unroll
  for (int r = 0; r < ROWS; r += 2) {
    int dots[4 * CHUNK_GROUPS] = {};

    gcv_wgmma_begin ();
#pragma unroll
    for (int p = 0; p < PARTS; p++) {
      const uint4 a = queries[r].parts[p], b = queries[r + 1].parts[p];

      gcv_wgmma (dots, p > 0, { a.x, b.x, a.y, b.y }, chunk.words[0][p][0], sizeof chunk.words[0]);
      gcv_wgmma (dots, true, { a.z, b.z, a.w, b.w }, chunk.words[0][p][2], sizeof chunk.words[0]);
    }
    gcv_wgmma_wait (dots);
#pragma unroll
    for (int g = 0; g < CHUNK_GROUPS; g++) {
      rank_pair (least[r], get_keys (chunk, g), { dots[4 * g], dots[4 * g + 1] });
      rank_pair (least[r + 1], get_keys (chunk, g), { dots[4 * g + 2], dots[4 * g + 3] });
    }
  }
}

#else

/* Adds 32 terms to the products of two queries, @upper and @lower, with two candidates. */
__device__ __forceinline__ void
multiply (int2 &upper_dots, int2 &lower_dots, uint2 upper, uint2 lower, uint2 candidates)
{
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+r"(upper_dots.x), "+r"(upper_dots.y), "+r"(lower_dots.x), "+r"(lower_dots.y)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(candidates.x),
      "r"(candidates.y));
#else
  const auto multiply_quarter = [] (int2 &dots, unsigned a, unsigned b) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(dots.x), "+r"(dots.y)
        : "r"(a), "r"(b));
  };

  multiply_quarter (upper_dots, upper.x, candidates.x);
  multiply_quarter (lower_dots, lower.x, candidates.x);
  multiply_quarter (upper_dots, upper.y, candidates.y);
  multiply_quarter (lower_dots, lower.y, candidates.y);
#endif
}

template <int PARTS>
__device__ __forceinline__ void
multiply_group (
    int2 (&dots)[ROWS], const Row<PARTS> (&queries)[ROWS], const uint4 (&group)[PARTS][GCV_WARP])
{
#pragma unroll
  for (int p = 0; p < PARTS; p++) {
    const uint4 c = group[p][lane ()];

#pragma unroll
    for (int r = 0; r < ROWS; r += 2) {
      const uint4 a = queries[r].parts[p], b = queries[r + 1].parts[p];

      multiply (dots[r], dots[r + 1], { a.x, a.y }, { b.x, b.y }, { c.x, c.y });
      multiply (dots[r], dots[r + 1], { a.z, a.w }, { b.z, b.w }, { c.z, c.w });
    }
  }
}

template <int PARTS>
__device__ __forceinline__ void
rank_chunk (Least (&least)[ROWS], const Row<PARTS> (&queries)[ROWS], const Chunk<PARTS> &chunk)
{
#pragma unroll
  for (int g = 0; g < CHUNK_GROUPS; g++) {
    const int2 keys = get_keys (chunk, g);
    int2 dots[ROWS] = {};

    multiply_group (dots, queries, chunk.bytes[g]);
#pragma unroll
    for (int r = 0; r < ROWS; r++)
      rank_pair (least[r], keys, dots[r]);
  }
}

#endif

template <int PARTS>
__device__ __forceinline__ void
scan_chunk (
    Least (&least)[ROWS], const Row<PARTS> (&queries)[ROWS], const Chunk<PARTS> &chunk, int begin)
{
  int before[ROWS];

#pragma unroll
  for (int r = 0; r < ROWS; r++)
    before[r] = least[r].first;
  rank_chunk (least, queries, chunk);
#pragma unroll
  for (int r = 0; r < ROWS; r++)
    least[r].chunk = least[r].first != before[r] ? begin : least[r].chunk;
}

/* Turns the keys of a quad's lanes back into distances, and merges them. */
__device__ __forceinline__ GcvNearest
merge_quad (Least least, int query_norm)
{
  const auto distance = [=] (int key) {
    return key == NO_KEY ? GCV_NO_DISTANCE : (key >> CHUNK_BITS) + query_norm;
  };
  GcvNearest nearest = { distance (least.first), distance (least.second),
    least.chunk + (least.first & (CHUNK - 1)) };

#pragma unroll
  for (int step = 1; step < QUAD; step *= 2) {
    nearest = gcv_nearest_merge (nearest,
        { __shfl_xor_sync (GCV_ALL_LANES, nearest.first, step),
            __shfl_xor_sync (GCV_ALL_LANES, nearest.second, step),
            __shfl_xor_sync (GCV_ALL_LANES, nearest.index, step) });
  }
  return nearest;
}

/* Fills @nearest for the block's queries, among candidates [@begin, @end). */
template <int PARTS>
__device__ __forceinline__ void
scan_span (GcvNearest *nearest, const GcvSearch &search, int begin, int end)
{
  __shared__ Chunk<PARTS> chunks[2];
  const int first_row = warp () * ROWS * GROUP + lane () / QUAD;
  Row<PARTS> queries[ROWS], fetched[WARP_GROUPS];
  Least least[ROWS];

  fetch_chunk (fetched, search.candidates, begin, end);
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    queries[r] = load_row<PARTS> (
        search.queries, blockIdx.x * BLOCK_QUERIES + first_row + r * GROUP, search.query_count);
  }

  for (int side = 0; begin < end; begin += CHUNK, side ^= 1) {
    store_chunk (chunks[side], fetched, end - begin);
    fetch_chunk (fetched, search.candidates, begin + CHUNK, end);
    __syncthreads ();
    scan_chunk (least, queries, chunks[side], begin);
  }

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const GcvNearest merged = merge_quad (least[r], squared_norm (queries[r]));

    if (lane () % QUAD == 0)
      nearest[first_row + r * GROUP] = merged;
  }
  __syncthreads ();
}

/* TRUE for the last of the @spans blocks with these queries, whose @nearest then covers them all.
 */
__device__ __forceinline__ bool
merge_spans (GcvNearest *nearest, int spans, Scratch *scratch)
{
  const int group = blockIdx.z * gridDim.x + blockIdx.x;
  int4 (*shares)[BLOCK_QUERIES] = scratch->nearest + group * gridDim.y;
  bool last = false;

  for (int q = threadIdx.x; q < BLOCK_QUERIES; q += THREADS)
    shares[blockIdx.y][q] = make_int4 (nearest[q].first, nearest[q].second, nearest[q].index, 0);
  __syncthreads ();
  if (threadIdx.x == 0) {
    __threadfence ();
    last = atomicInc (&scratch->finished_spans[group], spans - 1) == spans - 1u;
    __threadfence ();
  }
  if (!__syncthreads_or (last))
    return false;

  for (int q = threadIdx.x; q < BLOCK_QUERIES; q += THREADS) {
    GcvNearest all = gcv_nearest_none ();

#pragma unroll 8
    for (int s = 0; s < spans; s++) {
      const int4 share = __ldcg (&shares[s][q]);

      all = gcv_nearest_merge (all, { share.x, share.y, share.z });
    }
    nearest[q] = all;
  }
  return true;
}

/* The grid is blocks of queries by spans of @span candidates by searches. */
template <int PARTS>
__global__ void
__launch_bounds__ (THREADS, PARTS <= 2 ? BLOCKS_PER_MULTIPROCESSOR : 1)
    search_kernel (const __grid_constant__ GcvSearchBatch batch, int span, Scratch *scratch)
{
  __shared__ GcvNearest nearest[BLOCK_QUERIES];
  const GcvSearch search = gcv_search_resolve (batch.searches[blockIdx.z]);
  const int first_query = blockIdx.x * BLOCK_QUERIES;
  const int spans = max (gcv_div_up (search.candidate_count, span), 1);
  const int begin = blockIdx.y * span;

  if (first_query >= search.query_count || (int) blockIdx.y >= spans)
    return;

  scan_span<PARTS> (nearest, search, begin, min (begin + span, search.candidate_count));
  if (spans > 1 && !merge_spans (nearest, spans, scratch))
    return;
  for (int q = threadIdx.x; q < min (BLOCK_QUERIES, search.query_count - first_query); q += THREADS)
    search.matches[first_query + q] = gcv_nearest_match (nearest[q], batch.ratio);
}

/* The span that leaves the busiest multiprocessor least to do. */
int
choose_span (const GcvStream *stream, int groups, int candidates)
{
  const int multiprocessors = gcv_resident_blocks (stream, 1);
  const int chunks = MAX (gcv_div_up (candidates, CHUNK), 1);
  gint64 least_cost = G_MAXINT64;
  int best = chunks;

  for (int spans = 1; spans <= MIN (MAX_SPANS, MAX_SPLIT_BLOCKS / groups); spans++) {
    const int span = gcv_div_up (chunks, spans);
    const int blocks = gcv_div_up (groups * spans, multiprocessors);
    /* A block on its own has no other to work through its waits. */
    const gint64 cost = (gint64) MAX (blocks, 2) * span + BLOCK_OVERHEAD * blocks / 2;

    if (cost < least_cost) {
      least_cost = cost;
      best = span;
    }
  }
  return best * CHUNK;
}

__global__ void
widen_range_kernel (const float *values, size_t count, GcvFloatRange *range)
{
  GcvFloatRange own = {};

  for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
    gcv_float_range_add (&own, values[i]);
  atomicMax (&range->highest, own.highest);
  atomicMax (&range->negated_lowest, own.negated_lowest);
}

__global__ void
pad_kernel (GcvPadding padding)
{
  const GcvQuantiser quantiser = gcv_padding_get_quantiser (&padding);
  const int row = blockIdx.x * WARPS + warp ();

  for (int column = lane (); row < padding.rows && column < padding.padded_length;
       column += GCV_WARP)
    gcv_padding_write (&padding, quantiser, row, column);
}

} // namespace

void
gcv_match_search_cuda (GcvStream *stream, const GcvSearchBatch *batch, gpointer scratch)
{
  int queries = 0, candidates = 1;

  for (int i = 0; i < batch->count; i++) {
    queries = MAX (queries, batch->searches[i].query_count);
    candidates = MAX (candidates, batch->searches[i].candidate_count);
  }
  if (queries == 0)
    return;

  const int query_blocks = gcv_div_up (queries, BLOCK_QUERIES);
  const int span = choose_span (stream, query_blocks * batch->count, candidates);
  const auto kernel = batch->length == PART ? search_kernel<1>
      : batch->length == 2 * PART           ? search_kernel<2>
                                            : search_kernel<4>;
  gcv_launch (stream, kernel, dim3 (query_blocks, gcv_div_up (candidates, span), batch->count),
      THREADS, 0, *batch, span, (Scratch *) scratch);
}

void
gcv_match_widen_range_cuda (
    GcvStream *stream, const gfloat *values, gsize count, GcvFloatRange *range)
{
  gcv_launch (stream, widen_range_kernel, gcv_resident_blocks (stream, 8), THREADS, 0, values,
      count, range);
}

void
gcv_match_pad_cuda (GcvStream *stream, const GcvPadding *padding)
{
  gcv_launch (stream, pad_kernel, gcv_div_up (padding->rows, WARPS), THREADS, 0, *padding);
}

gpointer
gcv_match_prepare_cuda (GcvStream *stream, GcvArena *arena)
{
  return gcv_arena_array (arena, Scratch, 1);
}
