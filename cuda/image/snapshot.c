/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/transfer.h"
#include "cuda/image/pixel.h"
#include "cuda/image/snapshot.h"

#define ROW_ALIGNMENT 128

typedef struct
{
  const guint8 *first, *end_of_row;
  gint stride, rows;
  gsize copy_offset;
  gint copy_stride;
} Plane;

/* Returns the size of a copy. */
static gsize
measure_planes (const GcvFrame *frame, Plane planes[GCV_MAX_PLANES])
{
  const gint sample_size = gcv_frame_word_size (frame);
  gsize size = 0;

  for (gint c = 0; c < 3 + gcv_frame_has_alpha (frame); c++) {
    const GcvComponent *component = &frame->components[c];
    const guint8 *end = gcv_component_at (component, frame->width - 1, 0) + sample_size;
    Plane *plane = &planes[component->plane];

    plane->first = plane->rows ? MIN (plane->first, component->data) : component->data;
    plane->end_of_row = plane->rows ? MAX (plane->end_of_row, end) : end;
    plane->stride = component->stride;
    plane->rows = ((frame->height - 1 + component->phase_y) >> component->shift_y) + 1;
  }
  for (Plane *plane = planes; plane < planes + GCV_MAX_PLANES && plane->rows; plane++) {
    plane->copy_offset = size;
    plane->copy_stride =
        gcv_div_up ((gint) (plane->end_of_row - plane->first), ROW_ALIGNMENT) * ROW_ALIGNMENT;
    size += (gsize) plane->copy_stride * plane->rows;
  }
  return size;
}

gboolean
gcv_snapshot_take (GcvSnapshot *snapshot, GcvStream *stream, const GcvFrame *frame, GError **error)
{
  GcvDevice *device = gcv_stream_get_device (stream);
  Plane planes[GCV_MAX_PLANES] = { 0 };
  const gsize size = measure_planes (frame, planes);

  if (snapshot->device != device || snapshot->block->size < size) {
    gcv_snapshot_clear (snapshot);
    snapshot->block = gcv_device_take_block (device, GCV_MEMORY_DEVICE, size, error);
    if (!snapshot->block)
      return FALSE;
    snapshot->device = gcv_device_ref (device);
  }

  guint8 *copy = snapshot->block->data;
  for (const Plane *plane = planes; plane < planes + GCV_MAX_PLANES && plane->rows; plane++) {
    gcv_stream_copy_rows (stream, copy + plane->copy_offset, plane->copy_stride, plane->first,
        plane->stride, plane->end_of_row - plane->first, plane->rows);
  }

  snapshot->frame = *frame;
  for (gint c = 0; c < 3 + gcv_frame_has_alpha (frame); c++) {
    GcvComponent *component = &snapshot->frame.components[c];
    const Plane *plane = &planes[component->plane];

    component->data = copy + plane->copy_offset + (component->data - plane->first);
    component->stride = plane->copy_stride;
  }
  return TRUE;
}

void
gcv_snapshot_clear (GcvSnapshot *snapshot)
{
  if (snapshot->device) {
    gcv_device_return_block (snapshot->device, snapshot->block);
    gcv_device_unref (snapshot->device);
  }
  *snapshot = (GcvSnapshot){ 0 };
}
