/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/threads.h"
#include "cuda/image/taps-cpu.h"
#include "cuda/saliency/itti/maps.h"
#include "cuda/saliency/itti/stages.h"

/* Outputs that stay in registers over a filter's taps. Scratch rows are padded to it. */
#define BLOCK 32

typedef struct
{
  const GcvMapStep *step;
  const GcvCompetition *competition;
  gfloat *scratch;
  const GcvLongRange *long_range;
  gboolean maxnorm;
} Job;

static gint
block_stride (const GcvMaps *maps)
{
  return BLOCK * gcv_div_up (maps->width, BLOCK);
}

/* The stretched map, one row with margins, and the two filtered rows. */
static gsize
get_worker_scratch_size (const GcvMaps *maps, const GcvCompetition *competition)
{
  return (gsize) block_stride (maps) * (maps->height + 3) + 2 * competition->inhibition.reach;
}

gsize
gcv_itti_get_map_scratch_cpu (
    GcvStream *stream, const GcvMaps *maps, const GcvCompetition *competition)
{
  return gcv_get_worker_count () * get_worker_scratch_size (maps, competition);
}

GCV_VECTORISED static void
add_maps (const GcvMaps *maps, const GcvGroups *groups, const GcvMaps *sums)
{
  for (gint group = 0; group < sums->count; group++) {
    GcvRange range = { 0, 0 };

    for (gint y = 0; y < sums->height; y++) {
      for (gint at = y * sums->stride; at < y * sums->stride + sums->width; at++) {
        const gfloat sum = gcv_group_sum (maps, groups, group, at);

        gcv_map_at (sums, group)[at] = sum;
        gcv_range_include (&range, sum);
      }
    }
    sums->ranges[group] = range;
  }
}

void
gcv_itti_add_cpu (GcvStream *stream, const GcvMaps *maps, const GcvGroups *groups,
    const GcvMaps *sums, gfloat *copies)
{
  add_maps (maps, groups, sums);
  memcpy (copies, sums->values, sizeof (gfloat) * sums->count * sums->map_size);
}

/* Applies the taps for offsets @first to @last, which are @step apart in @row. */
GCV_INLINE void
filter_row (const GcvGaussian *gaussian, gint first, gint last, const gfloat *row, gint step,
    gint width, gfloat *out)
{
  const gfloat *taps = gaussian->taps + gaussian->reach + 4;

  for (gint x = 0; x < width; x += BLOCK) {
    gfloat sums[BLOCK] = { 0 };

    for (gint i = first; i <= last; i++) {
#pragma omp simd
      for (gint j = 0; j < BLOCK; j++)
        sums[j] += taps[i] * row[i * step + x + j];
    }
    memcpy (out + x, sums, sizeof sums);
  }
}

/* Row @y of @map convolved with @gaussian. @row has margins of zeros. */
GCV_INLINE void
convolve_row (const GcvGaussian *gaussian, const GcvMaps *maps, const gfloat *map, gint y,
    gfloat gain, gfloat *row, gfloat *out)
{
  const gint stride = block_stride (maps), reach = gaussian->reach;

  filter_row (gaussian, MAX (-reach, -y), MIN (reach, maps->height - 1 - y), map + y * stride,
      stride, stride, row);
  filter_row (gaussian, -reach, reach, row, 1, stride, out);
  gain *= gaussian->row_gains[y];
  for (gint x = 0; x < maps->width; x++)
    out[x] *= gain * gaussian->column_gains[x];
}

GCV_INLINE GcvRange
compete_map (const Job *job, gint index, gfloat *scratch)
{
  const GcvCompetition *competition = job->competition;
  const GcvMaps maps = job->step->in;
  const GcvStretch stretch = gcv_step_stretch (job->step, index);
  const gint stride = block_stride (&maps), margin = competition->inhibition.reach;
  gfloat *excitation = scratch + stride * maps.height, *inhibition = excitation + stride;
  gfloat *row = inhibition + stride + margin;
  GcvRange range = { 0, 0 };

  gcv_row_clear (scratch, (gint) get_worker_scratch_size (&maps, competition));
  for (gint y = 0; y < maps.height; y++) {
    const gfloat *in = gcv_map_at (&maps, index) + y * maps.stride;

    for (gint x = 0; x < maps.width; x++)
      scratch[y * stride + x] = gcv_stretch (&stretch, in[x]);
  }

  for (gint y = 0; y < maps.height; y++) {
    gfloat *out = gcv_map_at (&job->step->out, index) + y * maps.stride;

    if (stretch.high > 0) {
      convolve_row (
          &competition->excitation, &maps, scratch, y, competition->gain, row, excitation);
      convolve_row (
          &competition->inhibition, &maps, scratch, y, competition->gain, row, inhibition);
    }
    for (gint x = 0; x < maps.width; x++) {
      out[x] = gcv_compete (scratch[y * stride + x], excitation[x], inhibition[x], stretch.high);
      gcv_range_include (&range, out[x]);
    }
  }
  return range;
}

GCV_VECTORISED static void
compete_maps (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  gfloat *scratch =
      job->scratch + worker * get_worker_scratch_size (&job->step->in, job->competition);

  for (gint index = begin; index < end; index++)
    job->step->out.ranges[index] = compete_map (job, index, scratch);
}

void
gcv_itti_compete_cpu (
    GcvStream *stream, const GcvMapStep *step, const GcvCompetition *competition, gfloat *scratch)
{
  Job job = { step, .competition = competition, .scratch = scratch };

  gcv_parallel_for (step->in.count, 1, compete_maps, &job);
}

GCV_VECTORISED static void
excite_maps (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvMaps *maps = &job->step->in;

  for (gint index = begin; index < end; index++) {
    const GcvStretch stretch = gcv_step_stretch (job->step, index);
    const GcvPlane downscaled = gcv_long_range_plane (job->long_range, index, 0);
    const GcvPlane factors = gcv_long_range_plane (job->long_range, index, 1);
    const gfloat *in = gcv_map_at (maps, index);
    GcvRange range = { 0, 0 };

    for (gint i = 0; i < downscaled.width * downscaled.height; i++)
      gcv_long_range_downscale (job->long_range, &stretch, in, maps->stride, &downscaled, i);
    for (gint i = 0; i < downscaled.width * downscaled.height; i++)
      factors.values[i] = gcv_long_range_spread (&job->long_range->kernel, &downscaled, i);
    for (gint i = 0; i < maps->width * maps->height; i++)
      gcv_range_include (&range, gcv_long_range_apply (job->step, &stretch, &factors, index, i));
    job->step->out.ranges[index] = range;
  }
}

void
gcv_itti_excite_cpu (GcvStream *stream, const GcvMapStep *step, const GcvLongRange *long_range)
{
  Job job = { step, .long_range = long_range };

  gcv_parallel_for (step->in.count, 1, excite_maps, &job);
}

static void
rescale_maps (gpointer data, gint begin, gint end, gint worker)
{
  const Job *job = data;
  const GcvMaps *maps = &job->step->in;

  for (gint index = begin; index < end; index++) {
    const GcvStretch stretch = gcv_step_stretch (job->step, index);
    const gfloat *in = gcv_map_at (maps, index);
    gfloat *out = gcv_map_at (&job->step->out, index);
    guint64 peak_sum = 0;
    gint peaks = 0;

    for (gint y = 1; job->maxnorm && y < maps->height - 1; y++) {
      for (gint x = 1; x < maps->width - 1; x++) {
        const guint32 height = gcv_peak_height (job->step, &stretch, in + y * maps->stride + x);

        peak_sum += height;
        peaks += height > 0;
      }
    }

    const gfloat factor = gcv_maxnorm_factor (job->step->top, peak_sum, peaks);
    for (gint i = 0; i < maps->map_size; i++)
      out[i] = gcv_stretch (&stretch, in[i]) * factor;
  }
}

void
gcv_itti_rescale_cpu (GcvStream *stream, const GcvMapStep *step, gboolean maxnorm)
{
  Job job = { step, .maxnorm = maxnorm };

  gcv_parallel_for (step->in.count, 1, rescale_maps, &job);
}
