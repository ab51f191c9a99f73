/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An algorithm's working memory: taken when it is configured, freed all at once.
 *
 * After one failure every request gives NULL, so a caller asks for all it needs and then calls
 * gcv_arena_check() once. Memory is zeroed and aligned to 256 bytes. */
#pragma once

#include "cuda/core/stream.h"

G_BEGIN_DECLS

typedef struct _GcvArena GcvArena;

GcvArena *gcv_arena_new (GcvStream *stream);
/* For scratch memory, in which nothing passes from one submission to the next. With many videos on
 * a GPU, several arenas of the same @layout get the same memory, so all those must make the same
 * requests. @stream must outlive it. */
GcvArena *gcv_arena_new_shared (GcvStream *stream, const gchar *layout, ...) G_GNUC_PRINTF (2, 3);
void gcv_arena_free (GcvArena *arena);

/* In place of gcv_stream_submit(), for work on a shared arena: it runs after the last user's. */
gboolean gcv_arena_submit (GcvArena *arena, GError **error);

gpointer gcv_arena_alloc (GcvArena *arena, GcvMemoryKind kind, gsize size);
/* Device memory that holds a copy of @data. */
gpointer gcv_arena_upload (GcvArena *arena, gconstpointer data, gsize size);
gboolean gcv_arena_check (GcvArena *arena, GError **error);

#define gcv_arena_array(arena, Type, count) \
  ((Type *) gcv_arena_alloc (arena, GCV_MEMORY_DEVICE, sizeof (Type) * (gsize) (count)))
/* For scalars that the last kernel writes, and the host reads after gcv_stream_wait(). */
#define gcv_arena_pinned(arena, Type, count) \
  ((Type *) gcv_arena_alloc (arena, GCV_MEMORY_PINNED, sizeof (Type) * (gsize) (count)))

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GcvArena, gcv_arena_free)

G_END_DECLS
