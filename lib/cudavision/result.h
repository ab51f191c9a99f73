/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Typed access to the results that the cudavision elements leave on buffers.
 *
 * Coordinates are pixels of the analysed frame, the centre of the first being (0, 0). Every getter
 * returns (transfer none) memory that lasts until the result is freed. It returns NULL, and sizes
 * of 0, if the result has no such array or its download failed. Any out parameter may be NULL. A
 * result is for one thread at a time. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define CUDAVISION_DESCRIPTOR_SIZE 128

typedef struct _CudaVisionResult CudaVisionResult;

typedef enum
{
  CUDAVISION_UINT8,
  CUDAVISION_INT32,
  CUDAVISION_UINT32,
  CUDAVISION_INT64,
  CUDAVISION_FLOAT32,
} CudaVisionType;

/* As in OpenCV, @size is twice the sigma and @angle degrees clockwise. @depth is metres, or 0. */
typedef struct
{
  gfloat x, y, size, angle, response, depth;
} CudaVisionKeypoint;

typedef struct
{
  gfloat x, y, area, red, green, blue;
} CudaVisionSuperpixel;

typedef struct
{
  gint32 index, reference_index, inlier;
} CudaVisionMatch;

typedef struct
{
  gfloat x, y, reference_x, reference_y;
} CudaVisionPointPair;

typedef struct
{
  /* The age is in frames. */
  gfloat x, y, age;
} CudaVisionTrackPoint;

typedef struct
{
  gfloat x, y, width, height, score;
} CudaVisionBox;

/**
 * cudavision_result_new_from_buffer:
 * @buffer: (transfer none): a buffer that has passed through the element
 * @name: the element's `result-name`, such as "sift"
 *
 * Returns: (transfer full) (nullable): the result, which may outlive @buffer and the pipeline, or
 * NULL if @buffer has none of that name
 */
CudaVisionResult *cudavision_result_new_from_buffer (GstBuffer *buffer, const gchar *name);
/* @result: (transfer full) (nullable) */
void cudavision_result_free (CudaVisionResult *result);

/* Returns: (transfer none): all fields, for the scalars: `width`, `height`, `count`, `mean`... */
const GstStructure *cudavision_result_get_fields (const CudaVisionResult *result);

/* Returns: (transfer none): any array, by rows, if it is of @type. @columns is 1 for an array of
 * one dimension. */
gconstpointer cudavision_result_get_array (
    CudaVisionResult *result, const gchar *name, CudaVisionType type, gint *rows, gint *columns);
/* Returns: (transfer none): the same where the GPU left it, in the pipeline's CUDA context,
 * complete and read-only. Copies nothing. NULL if the CPU back end made it. */
gconstpointer cudavision_result_get_device_array (
    CudaVisionResult *result, const gchar *name, CudaVisionType type, gint *rows, gint *columns);

/* cudasuperpixel */

/* Returns: (transfer none): for each pixel, an index into the superpixels and their ids, or -1 if
 * it is outside the mask or the regions */
const gint32 *cudavision_result_get_labels (CudaVisionResult *result, gint *width, gint *height);
/* Returns: (transfer none): the `regions` array */
const CudaVisionSuperpixel *cudavision_result_get_superpixels (
    CudaVisionResult *result, gint *count);
/* Returns: (transfer none): each superpixel's id, which lasts over frames */
const gint64 *cudavision_result_get_ids (CudaVisionResult *result, gint *count);
/* Returns: (transfer none): two labels for each of @count pairs */
const gint32 *cudavision_result_get_neighbours (CudaVisionResult *result, gint *count);

/* cudasift */

/* Returns: (transfer none): the keypoints, the strongest first */
const CudaVisionKeypoint *cudavision_result_get_keypoints (CudaVisionResult *result, gint *count);
/* Returns: (transfer none): CUDAVISION_DESCRIPTOR_SIZE bytes for each keypoint */
const guint8 *cudavision_result_get_descriptors (CudaVisionResult *result, gint *count);

/* cudamatch */

/* Returns: (transfer none): the matches with the reference, as indices of keypoints */
const CudaVisionMatch *cudavision_result_get_matches (CudaVisionResult *result, gint *count);
/* Returns: (transfer none): the same matches, as positions */
const CudaVisionPointPair *cudavision_result_get_points (CudaVisionResult *result, gint *count);
/* Returns: (transfer none): @window rows. Row j has, for each of the frame's @count keypoints, its
 * match j + 1 frames back, or -1. */
const gint32 *cudavision_result_get_correspondence (
    CudaVisionResult *result, gint *window, gint *count);
/* Returns: (transfer none): the id of each keypoint's track */
const gint64 *cudavision_result_get_tracks (CudaVisionResult *result, gint *count);
/* Returns: (transfer none): the tracks that are seen in the frame, detected or not */
const gint64 *cudavision_result_get_track_ids (CudaVisionResult *result, gint *count);
/* Returns: (transfer none): where the same tracks are */
const CudaVisionTrackPoint *cudavision_result_get_track_points (
    CudaVisionResult *result, gint *count);
/* @matrix: (out caller-allocates): by rows, from the reference to the frame
 * Returns: FALSE if none was found */
gboolean cudavision_result_get_homography (const CudaVisionResult *result, gdouble matrix[9]);

/* cudaflip and cudasaliency */

/* Returns: (transfer none): the error of each pixel, or the saliency at the model's size */
const gfloat *cudavision_result_get_map (CudaVisionResult *result, gint *width, gint *height);
/* Returns: (transfer none): cudaflip's pixel counts, in equal bins of error from 0 to 1 */
const guint32 *cudavision_result_get_histogram (CudaVisionResult *result, gint *bins);
/* Returns: (transfer none): cudasaliency's regions, the most salient first */
const CudaVisionBox *cudavision_result_get_boxes (CudaVisionResult *result, gint *count);

/* The map, by rows, from the result's coordinates to the pixels of the buffer that it was read
 * from. FALSE if an element has dropped the record of how the picture was moved. */
gboolean cudavision_result_get_placement (const CudaVisionResult *result, gdouble matrix[9]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudaVisionResult, cudavision_result_free)

G_END_DECLS
