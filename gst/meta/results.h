/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How results ride on a buffer.
 *
 * One GstCustomMeta holds a structure with a field for each result-name. A result is a structure
 * named after its algorithm, with the analysed width and height, its scalars, and its arrays. */
#pragma once

#include "cuda/core/array.h"

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_CUDA_VISION_META_NAME "GstCudaVisionMeta"

void gst_cuda_vision_results_register (void);

/* Takes @result. @buffer is writable. Returns FALSE if it took the place of an earlier one. */
gboolean gst_cuda_vision_buffer_set_result (
    GstBuffer *buffer, const gchar *name, GstStructure *result);

/* Returns: (transfer none) (nullable): all results on @buffer */
const GstStructure *gst_cuda_vision_buffer_get_results (GstBuffer *buffer);

/* Returns: (transfer none) (nullable): the result called @name, or with a NULL @name the last one
 * added, if @algorithm ("sift") made it. @results may be NULL. */
const GstStructure *gst_cuda_vision_results_find (
    const GstStructure *results, const gchar *algorithm, const gchar *name);

/* Calls @edit on each result of @buffer, which is writable. */
void gst_cuda_vision_buffer_edit_results (
    GstBuffer *buffer, void (*edit) (GstStructure *result, gconstpointer data), gconstpointer data);

/* For a meta that is being copied: whether @to is an encoder's output for the frame @from. Muxers
 * hold such buffers by the hundred, so they must not hold arrays. */
gboolean gst_cuda_vision_buffer_is_encoding_of (GstBuffer *to, GstBuffer *from);

/* Takes a reference of its own. A NULL @array adds nothing. */
void gst_cuda_vision_result_set_array (GstStructure *result, const gchar *name, GcvArray *array);
/* Returns: (transfer none) (nullable): see gcv_array_import() for using it on another device */
GcvArray *gst_cuda_vision_result_get_array (const GstStructure *result, const gchar *name);
/* A short list, such as a homography, as a GstValueArray of doubles. */
void gst_cuda_vision_result_set_numbers (
    GstStructure *result, const gchar *name, const gdouble *numbers, gint count);

/* Whether a field of a result is a number, a truth value, a name or a short list. */
gboolean gst_cuda_vision_value_is_scalar (const GValue *value);

G_END_DECLS
