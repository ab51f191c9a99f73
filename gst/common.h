/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every part of the plugin shares. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_debug);
#define GST_CAT_DEFAULT gst_cuda_vision_debug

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
