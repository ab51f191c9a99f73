/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every part of the plugin shares. */
#pragma once

#include <gst/gst.h>

#include "cuda/core/error.h"

G_BEGIN_DECLS

/* A file that logs defines GST_CAT_DEFAULT as one of these. */
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_backend_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_chain_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_memory_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_pairing_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_reference_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_export_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_flip_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_match_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_saliency_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_sift_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_superpixel_debug);

void gst_cuda_vision_debug_init (void);

/* Posts @error with the place where it was raised. A GCV_ERROR becomes a library or resource error.
 */
void gst_cuda_vision_post_error (gpointer element, const GError *error);

#define GST_CUDA_VISION_AUTHOR "The gst-cudavision authors"

/* Define type_name_get_type() from a list of { value, description, nick }. */
#define GST_CUDA_VISION_DEFINE_ENUM(TypeName, type_name, ...) \
  GST_CUDA_VISION_DEFINE_VALUES ( \
      GEnumValue, g_enum_register_static, TypeName, type_name, __VA_ARGS__)
#define GST_CUDA_VISION_DEFINE_FLAGS(TypeName, type_name, ...) \
  GST_CUDA_VISION_DEFINE_VALUES ( \
      GFlagsValue, g_flags_register_static, TypeName, type_name, __VA_ARGS__)
#define GST_CUDA_VISION_DEFINE_VALUES(Value, register_static, TypeName, type_name, ...) \
  GType type_name##_get_type (void); \
  GType type_name##_get_type (void) \
  { \
    static const Value values[] = { __VA_ARGS__, { 0, NULL, NULL } }; \
    static gsize type; \
    if (g_once_init_enter (&type)) \
      g_once_init_leave (&type, register_static (#TypeName, values)); \
    return type; \
  }

G_END_DECLS
