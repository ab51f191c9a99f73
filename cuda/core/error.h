/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Errors that know where they were raised. */
#pragma once

#include "cuda/core/common.h"

G_BEGIN_DECLS

#define GCV_ERROR (gcv_error_quark ())

typedef enum
{
  /* This machine or build lacks what the CUDA back end needs; the CPU back end can stand in. */
  GCV_ERROR_UNAVAILABLE,
  GCV_ERROR_NO_MEMORY,
  GCV_ERROR_CUDA,
  /* The caller's parameters or data cannot be used. */
  GCV_ERROR_INVALID,
  /* Its origin has a code of another domain. */
  GCV_ERROR_FOREIGN,
} GcvError;

GQuark gcv_error_quark (void);

typedef struct
{
  const gchar *file, *function;
  gint line;
  GQuark domain;
  gint code;
} GcvErrorOrigin;

#define GCV_ERROR_HERE(domain, code) \
  (&(const GcvErrorOrigin){ __FILE__, G_STRFUNC, __LINE__, domain, code })

/* As g_set_error(), and is FALSE. The error is always a GCV_ERROR, since only an extended domain
 * can carry the origin. */
#define gcv_set_error(error, domain, code, ...) \
  gcv_set_error_at (error, GCV_ERROR_HERE (domain, code), __VA_ARGS__)
#define gcv_refuse(error, ...) gcv_set_error (error, GCV_ERROR, GCV_ERROR_INVALID, __VA_ARGS__)

gboolean gcv_set_error_at (GError **error, const GcvErrorOrigin *origin, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);

/* NULL for another library's error. */
const GcvErrorOrigin *gcv_error_get_origin (const GError *error);

G_END_DECLS
