/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/error.h"

/* GLib puts an extended domain's data in front of the error, aligned to two words. */
#define ORIGIN_ALIGNMENT (2 * sizeof (gsize))
#define ORIGIN_SIZE \
  ((sizeof (GcvErrorOrigin) + ORIGIN_ALIGNMENT - 1) / ORIGIN_ALIGNMENT * ORIGIN_ALIGNMENT)

static GcvErrorOrigin *
origin_of (const GError *error)
{
  return (GcvErrorOrigin *) ((const guint8 *) error - ORIGIN_SIZE);
}

static void
origin_copy (const GError *from, GError *to)
{
  *origin_of (to) = *origin_of (from);
}

static void
do_nothing (GError *error)
{
}

/* The plugin and the library each have a copy of this file, and a name can be registered once. */
static gpointer
register_domain (gpointer copy)
{
  g_autofree gchar *name = g_strdup_printf ("gcv-error-quark-%p", copy);

  return GUINT_TO_POINTER (
      g_error_domain_register (name, ORIGIN_SIZE, do_nothing, origin_copy, do_nothing));
}

GQuark
gcv_error_quark (void)
{
  static GOnce once = G_ONCE_INIT;

  return GPOINTER_TO_UINT (g_once (&once, register_domain, &once));
}

gboolean
gcv_set_error_at (GError **error, const GcvErrorOrigin *origin, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  GError *raised = g_error_new_valist (
      GCV_ERROR, origin->domain == GCV_ERROR ? origin->code : GCV_ERROR_FOREIGN, format, arguments);
  va_end (arguments);

  *origin_of (raised) = *origin;
  g_propagate_error (error, raised);
  return FALSE;
}

const GcvErrorOrigin *
gcv_error_get_origin (const GError *error)
{
  return error->domain == GCV_ERROR && origin_of (error)->file ? origin_of (error) : NULL;
}
