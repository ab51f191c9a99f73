/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixel formats, in the order of preference. frame.c explains the layouts.
 *
 * X (identifier, GStreamer's name, model, word, bits, log2 of the chroma subsampling, layout) */
#pragma once

/* clang-format off */
#define GCV_FOR_EACH_FORMAT(X) \
  X (NV12,        "NV12",        YUV,  U8,      8, 1, 1, SEMIPLANAR (1, 0, 0)) \
  X (I420,        "I420",        YUV,  U8,      8, 1, 1, PLANAR (1, 0, 1, 2, -1)) \
  X (YV12,        "YV12",        YUV,  U8,      8, 1, 1, PLANAR (1, 0, 2, 1, -1)) \
  X (Y42B,        "Y42B",        YUV,  U8,      8, 1, 0, PLANAR (1, 0, 1, 2, -1)) \
  X (Y444,        "Y444",        YUV,  U8,      8, 0, 0, PLANAR (1, 0, 1, 2, -1)) \
  X (YUY2,        "YUY2",        YUV,  U8,      8, 1, 0, PAIRS (1, 0, 1, 3, 0)) \
  X (UYVY,        "UYVY",        YUV,  U8,      8, 1, 0, PAIRS (1, 1, 0, 2, 0)) \
  X (P010_10LE,   "P010_10LE",   YUV,  U16_LE, 10, 1, 1, SEMIPLANAR (2, 0, 6)) \
  X (P012_LE,     "P012_LE",     YUV,  U16_LE, 12, 1, 1, SEMIPLANAR (2, 0, 4)) \
  X (P016_LE,     "P016_LE",     YUV,  U16_LE, 16, 1, 1, SEMIPLANAR (2, 0, 0)) \
  X (NV21,        "NV21",        YUV,  U8,      8, 1, 1, SEMIPLANAR (1, 1, 0)) \
  X (NV16,        "NV16",        YUV,  U8,      8, 1, 0, SEMIPLANAR (1, 0, 0)) \
  X (NV24,        "NV24",        YUV,  U8,      8, 0, 0, SEMIPLANAR (1, 0, 0)) \
  X (YVYU,        "YVYU",        YUV,  U8,      8, 1, 0, PAIRS (1, 0, 3, 1, 0)) \
  X (Y210,        "Y210",        YUV,  U16_LE, 10, 1, 0, PAIRS (2, 0, 1, 3, 6)) \
  X (Y41B,        "Y41B",        YUV,  U8,      8, 2, 0, PLANAR (1, 0, 1, 2, -1)) \
  X (A420,        "A420",        YUV,  U8,      8, 1, 1, PLANAR (1, 0, 1, 2, 3)) \
  X (AYUV,        "AYUV",        YUV,  U8,      8, 0, 0, PACKED (1, 4, 1, 2, 3, 0)) \
  X (VUYA,        "VUYA",        YUV,  U8,      8, 0, 0, PACKED (1, 4, 2, 1, 0, 3)) \
  X (I420_10LE,   "I420_10LE",   YUV,  U16_LE, 10, 1, 1, PLANAR (2, 0, 1, 2, -1)) \
  X (I422_10LE,   "I422_10LE",   YUV,  U16_LE, 10, 1, 0, PLANAR (2, 0, 1, 2, -1)) \
  X (Y444_10LE,   "Y444_10LE",   YUV,  U16_LE, 10, 0, 0, PLANAR (2, 0, 1, 2, -1)) \
  X (I420_12LE,   "I420_12LE",   YUV,  U16_LE, 12, 1, 1, PLANAR (2, 0, 1, 2, -1)) \
  X (I422_12LE,   "I422_12LE",   YUV,  U16_LE, 12, 1, 0, PLANAR (2, 0, 1, 2, -1)) \
  X (Y444_12LE,   "Y444_12LE",   YUV,  U16_LE, 12, 0, 0, PLANAR (2, 0, 1, 2, -1)) \
  X (Y444_16LE,   "Y444_16LE",   YUV,  U16_LE, 16, 0, 0, PLANAR (2, 0, 1, 2, -1)) \
  X (A420_10LE,   "A420_10LE",   YUV,  U16_LE, 10, 1, 1, PLANAR (2, 0, 1, 2, 3)) \
  X (A422_10LE,   "A422_10LE",   YUV,  U16_LE, 10, 1, 0, PLANAR (2, 0, 1, 2, 3)) \
  X (A444_10LE,   "A444_10LE",   YUV,  U16_LE, 10, 0, 0, PLANAR (2, 0, 1, 2, 3)) \
  X (GRAY8,       "GRAY8",       GREY, U8,      8, 0, 0, PLANAR (1, 0, 0, 0, -1)) \
  X (GRAY16_BE,   "GRAY16_BE",   GREY, U16_BE, 16, 0, 0, PLANAR (2, 0, 0, 0, -1)) \
  X (GRAY16_LE,   "GRAY16_LE",   GREY, U16_LE, 16, 0, 0, PLANAR (2, 0, 0, 0, -1)) \
  X (RGB,         "RGB",         RGB,  U8,      8, 0, 0, PACKED (1, 3, 0, 1, 2, -1)) \
  X (BGR,         "BGR",         RGB,  U8,      8, 0, 0, PACKED (1, 3, 2, 1, 0, -1)) \
  X (RGBA,        "RGBA",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 0, 1, 2, 3)) \
  X (BGRA,        "BGRA",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 2, 1, 0, 3)) \
  X (RGBX,        "RGBx",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 0, 1, 2, -1)) \
  X (BGRX,        "BGRx",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 2, 1, 0, -1)) \
  X (ARGB,        "ARGB",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 1, 2, 3, 0)) \
  X (ABGR,        "ABGR",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 3, 2, 1, 0)) \
  X (XRGB,        "xRGB",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 1, 2, 3, -1)) \
  X (XBGR,        "xBGR",        RGB,  U8,      8, 0, 0, PACKED (1, 4, 3, 2, 1, -1)) \
  X (ARGB64,      "ARGB64",      RGB,  U16_LE, 16, 0, 0, PACKED (2, 4, 1, 2, 3, 0)) \
  X (RGBA64_LE,   "RGBA64_LE",   RGB,  U16_LE, 16, 0, 0, PACKED (2, 4, 0, 1, 2, 3)) \
  X (BGRA64_LE,   "BGRA64_LE",   RGB,  U16_LE, 16, 0, 0, PACKED (2, 4, 2, 1, 0, 3)) \
  X (ARGB64_LE,   "ARGB64_LE",   RGB,  U16_LE, 16, 0, 0, PACKED (2, 4, 1, 2, 3, 0)) \
  X (ABGR64_LE,   "ABGR64_LE",   RGB,  U16_LE, 16, 0, 0, PACKED (2, 4, 3, 2, 1, 0)) \
  X (RGBA64_BE,   "RGBA64_BE",   RGB,  U16_BE, 16, 0, 0, PACKED (2, 4, 0, 1, 2, 3)) \
  X (ARGB64_BE,   "ARGB64_BE",   RGB,  U16_BE, 16, 0, 0, PACKED (2, 4, 1, 2, 3, 0)) \
  X (RGBP,        "RGBP",        RGB,  U8,      8, 0, 0, PLANAR (1, 0, 1, 2, -1)) \
  X (BGRP,        "BGRP",        RGB,  U8,      8, 0, 0, PLANAR (1, 2, 1, 0, -1)) \
  X (GBR,         "GBR",         RGB,  U8,      8, 0, 0, PLANAR (1, 2, 0, 1, -1)) \
  X (GBRA,        "GBRA",        RGB,  U8,      8, 0, 0, PLANAR (1, 2, 0, 1, 3)) \
  X (GBR_10LE,    "GBR_10LE",    RGB,  U16_LE, 10, 0, 0, PLANAR (2, 2, 0, 1, -1)) \
  X (GBRA_10LE,   "GBRA_10LE",   RGB,  U16_LE, 10, 0, 0, PLANAR (2, 2, 0, 1, 3)) \
  X (GBR_12LE,    "GBR_12LE",    RGB,  U16_LE, 12, 0, 0, PLANAR (2, 2, 0, 1, -1)) \
  X (GBRA_12LE,   "GBRA_12LE",   RGB,  U16_LE, 12, 0, 0, PLANAR (2, 2, 0, 1, 3)) \
  X (RGB10A2_LE,  "RGB10A2_LE",  RGB,  U32_LE, 10, 0, 0, FIELDS (4, 0, 10, 20, 10, 2)) \
  X (BGR10A2_LE,  "BGR10A2_LE",  RGB,  U32_LE, 10, 0, 0, FIELDS (4, 20, 10, 0, 10, 2)) \
  X (R210,        "r210",        RGB,  U32_BE, 10, 0, 0, FIELDS (4, 20, 10, 0, 10, 0)) \
  X (RGB16,       "RGB16",       RGB,  U16_LE,  5, 0, 0, FIELDS (2, 11, 5, 0, 6, 0))

/* Those that GStreamer 1.22 lacks. */
#define GCV_FOR_EACH_NEWER_FORMAT(X) \
  X (GBR_16LE,    "GBR_16LE",    RGB,  U16_LE, 16, 0, 0, PLANAR (2, 2, 0, 1, -1)) \
  X (RGB10X2_LE,  "RGB10x2_LE",  RGB,  U32_LE, 10, 0, 0, FIELDS (4, 0, 10, 20, 10, 0)) \
  X (BGR10X2_LE,  "BGR10x2_LE",  RGB,  U32_LE, 10, 0, 0, FIELDS (4, 20, 10, 0, 10, 0)) \
  X (GRAY10_LE16, "GRAY10_LE16", GREY, U16_LE, 10, 0, 0, PLANAR (2, 0, 0, 0, -1))

#define GCV_FORMAT_ENUMERATOR(id, ...) GCV_FORMAT_##id,

typedef enum
{
  GCV_FOR_EACH_FORMAT (GCV_FORMAT_ENUMERATOR)
  /* Of the formats that every GStreamer has. The newer ones are numbered from here. */
  GCV_FORMAT_COUNT,
  GCV_FORMAT_LAST_COMMON = GCV_FORMAT_COUNT - 1,
  GCV_FOR_EACH_NEWER_FORMAT (GCV_FORMAT_ENUMERATOR)
  GCV_FORMAT_END,
} GcvFormat;
/* clang-format on */
