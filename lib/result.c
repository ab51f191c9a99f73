/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Uses GStreamer's API alone, as Python does, so it works with whichever plugin is loaded. */
#include "cudavision/result.h"

#include "cuda/image/matrix.h"

#define META_NAME "GstCudaVisionMeta"
#define GEOMETRY_META_NAME "GstCudaVisionGeometryMeta"
/* GST_MAP_CUDA, without the toolkit's headers. */
#define MAP_CUDA ((GstMapFlags) (GST_MAP_FLAG_LAST << 1))

struct _CudaVisionResult
{
  GstStructure *fields;
  /* Of GstMapInfo. */
  GArray *maps;
  gboolean placed;
  GcvMatrix placement;
};

static const gchar *const type_names[] = {
  [CUDAVISION_UINT8] = "uint8",
  [CUDAVISION_INT32] = "int32",
  [CUDAVISION_UINT32] = "uint32",
  [CUDAVISION_INT64] = "int64",
  [CUDAVISION_FLOAT32] = "float32",
};

static const GstStructure *
peek_structure (const GstStructure *parent, const gchar *name)
{
  const GValue *value = gst_structure_get_value (parent, name);

  return value && GST_VALUE_HOLDS_STRUCTURE (value) ? gst_value_get_structure (value) : NULL;
}

static void
unmap (gpointer map)
{
  gst_memory_unmap (((GstMapInfo *) map)->memory, map);
}

static gboolean
get_matrix (const GstStructure *structure, const gchar *field, GcvMatrix *matrix)
{
  g_autoptr (GBytes) bytes = NULL;

  if (!gst_structure_get (structure, field, G_TYPE_BYTES, &bytes, NULL) ||
      g_bytes_get_size (bytes) != sizeof matrix->m)
    return FALSE;
  memcpy (matrix->m, g_bytes_get_data (bytes, NULL), sizeof matrix->m);
  return TRUE;
}

static gboolean
find_placement (GstBuffer *buffer, const GstStructure *fields, GcvMatrix *placement)
{
  GstCustomMeta *geometry = gst_buffer_get_custom_meta (buffer, GEOMETRY_META_NAME);
  GcvMatrix since;

  if (!geometry || !get_matrix (gst_custom_meta_get_structure (geometry), "transform", &since) ||
      !get_matrix (fields, "placement", placement))
    return FALSE;
  *placement = gcv_matrix_multiply (since, *placement);
  return TRUE;
}

CudaVisionResult *
cudavision_result_new_from_buffer (GstBuffer *buffer, const gchar *name)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && name, NULL);

  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, META_NAME);
  const GstStructure *fields =
      meta ? peek_structure (gst_custom_meta_get_structure (meta), name) : NULL;
  if (!fields)
    return NULL;

  CudaVisionResult *self = g_new (CudaVisionResult, 1);
  self->fields = gst_structure_copy (fields);
  self->placed = find_placement (buffer, fields, &self->placement);
  self->maps = g_array_new (FALSE, FALSE, sizeof (GstMapInfo));
  g_array_set_clear_func (self->maps, unmap);
  return self;
}

void
cudavision_result_free (CudaVisionResult *self)
{
  if (!self)
    return;
  g_array_unref (self->maps);
  gst_structure_free (self->fields);
  g_free (self);
}

const GstStructure *
cudavision_result_get_fields (const CudaVisionResult *self)
{
  g_return_val_if_fail (self, NULL);
  return self->fields;
}

static gconstpointer
map_once (CudaVisionResult *self, GstMemory *memory, GstMapFlags flags)
{
  GstMapInfo map;

  for (guint i = 0; i < self->maps->len; i++) {
    map = g_array_index (self->maps, GstMapInfo, i);
    if (map.memory == memory && map.flags == flags)
      return map.data;
  }
  /* Other memory would ignore the flag, and give a host address. */
  if (((flags & MAP_CUDA) && !gst_memory_is_type (memory, "CudaVisionArray")) ||
      !gst_memory_map (memory, &map, flags))
    return NULL;
  g_array_append_val (self->maps, map);
  return map.data;
}

/* A @wanted_columns of 0 takes any. */
static gconstpointer
get_array (CudaVisionResult *self, const gchar *name, CudaVisionType type, gint wanted_columns,
    GstMapFlags where, gint *rows, gint *columns)
{
  g_return_val_if_fail (self && name && (guint) type < G_N_ELEMENTS (type_names), NULL);

  const GstStructure *array = peek_structure (self->fields, name);
  g_autoptr (GstBuffer) buffer = NULL;
  gconstpointer values = NULL;
  gint row_count = 0, column_count = 1;

  if (array && g_strcmp0 (gst_structure_get_string (array, "type"), type_names[type]) == 0 &&
      gst_structure_get (
          array, "buffer", GST_TYPE_BUFFER, &buffer, "rows", G_TYPE_INT, &row_count, NULL)) {
    gst_structure_get_int (array, "columns", &column_count);
    if (gst_buffer_n_memory (buffer) == 1 &&
        (wanted_columns == 0 || column_count == wanted_columns))
      values = map_once (self, gst_buffer_peek_memory (buffer, 0), GST_MAP_READ | where);
  }
  if (rows)
    *rows = values ? row_count : 0;
  if (columns)
    *columns = values ? column_count : 0;
  return values;
}

gconstpointer
cudavision_result_get_array (
    CudaVisionResult *self, const gchar *name, CudaVisionType type, gint *rows, gint *columns)
{
  return get_array (self, name, type, 0, 0, rows, columns);
}

gconstpointer
cudavision_result_get_device_array (
    CudaVisionResult *self, const gchar *name, CudaVisionType type, gint *rows, gint *columns)
{
  return get_array (self, name, type, 0, MAP_CUDA, rows, columns);
}

#define DEFINE_LIST_GETTER(Row, getter, name, type, columns) \
  const Row *cudavision_result_get_##getter (CudaVisionResult *self, gint *count) \
  { \
    return get_array (self, name, type, columns, 0, count, NULL); \
  }

DEFINE_LIST_GETTER (CudaVisionSuperpixel, superpixels, "regions", CUDAVISION_FLOAT32, 6)
DEFINE_LIST_GETTER (gint64, ids, "ids", CUDAVISION_INT64, 1)
DEFINE_LIST_GETTER (gint32, neighbours, "neighbours", CUDAVISION_INT32, 2)
DEFINE_LIST_GETTER (CudaVisionKeypoint, keypoints, "keypoints", CUDAVISION_FLOAT32, 6)
DEFINE_LIST_GETTER (
    guint8, descriptors, "descriptors", CUDAVISION_UINT8, CUDAVISION_DESCRIPTOR_SIZE)
DEFINE_LIST_GETTER (CudaVisionMatch, matches, "matches", CUDAVISION_INT32, 3)
DEFINE_LIST_GETTER (CudaVisionPointPair, points, "points", CUDAVISION_FLOAT32, 4)
DEFINE_LIST_GETTER (gint64, tracks, "tracks", CUDAVISION_INT64, 1)
DEFINE_LIST_GETTER (gint64, track_ids, "track-ids", CUDAVISION_INT64, 1)
DEFINE_LIST_GETTER (CudaVisionTrackPoint, track_points, "track-points", CUDAVISION_FLOAT32, 3)
DEFINE_LIST_GETTER (guint32, histogram, "histogram", CUDAVISION_UINT32, 1)
DEFINE_LIST_GETTER (CudaVisionBox, boxes, "regions", CUDAVISION_FLOAT32, 5)

const gint32 *
cudavision_result_get_labels (CudaVisionResult *self, gint *width, gint *height)
{
  return cudavision_result_get_array (self, "labels", CUDAVISION_INT32, height, width);
}

const gint32 *
cudavision_result_get_correspondence (CudaVisionResult *self, gint *window, gint *count)
{
  return cudavision_result_get_array (self, "correspondence", CUDAVISION_INT32, window, count);
}

const gfloat *
cudavision_result_get_map (CudaVisionResult *self, gint *width, gint *height)
{
  return cudavision_result_get_array (self, "map", CUDAVISION_FLOAT32, height, width);
}

gboolean
cudavision_result_get_homography (const CudaVisionResult *self, gdouble matrix[9])
{
  g_return_val_if_fail (self, FALSE);

  const GValue *list = gst_structure_get_value (self->fields, "homography");
  if (!list || !GST_VALUE_HOLDS_ARRAY (list) || gst_value_array_get_size (list) != 9)
    return FALSE;
  for (guint i = 0; matrix && i < 9; i++)
    matrix[i] = g_value_get_double (gst_value_array_get_value (list, i));
  return TRUE;
}

gboolean
cudavision_result_get_placement (const CudaVisionResult *self, gdouble matrix[9])
{
  g_return_val_if_fail (self && matrix, FALSE);

  if (self->placed)
    memcpy (matrix, self->placement.m, sizeof self->placement.m);
  return self->placed;
}
