/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/match/instance-ids.h"

/* A copy may be this many of its diagonals from where it is expected. */
#define MAX_JUMP 1.0

static GcvKnownInstance
instance_at (GcvBox box)
{
  return (GcvKnownInstance){ -1, .x = (box.left + box.right) / 2, .y = (box.top + box.bottom) / 2 };
}

/* In diagonals of @box. While a copy was hidden, it may have gone on or stopped. */
static gdouble
get_distance (const GcvKnownInstance *known, GcvBox box)
{
  const GcvKnownInstance now = instance_at (box);
  const gdouble x = now.x - known->x, y = now.y - known->y, frames = known->missed + 1;
  const gdouble moving = hypot (x - frames * known->dx, y - frames * known->dy);

  return MIN (moving, known->missed ? hypot (x, y) : moving) /
      hypot (box.right - box.left + 1, box.bottom - box.top + 1);
}

/* Hands the nearest free id to its copy in @now. FALSE if none is near enough. */
static gboolean
pair_nearest (GcvInstanceIds *self, const GcvBox *boxes, gint count, GcvKnownInstance *now)
{
  GcvKnownInstance *from = NULL, *to = NULL;
  gdouble least = MAX_JUMP;

  for (gint i = 0; i < count; i++) {
    for (gint k = 0; now[i].id < 0 && k < self->count; k++) {
      const gdouble distance = get_distance (&self->known[k], boxes[i]);

      if (self->known[k].id >= 0 && distance < least) {
        least = distance;
        from = &self->known[k];
        to = &now[i];
      }
    }
  }
  if (!from)
    return FALSE;

  to->id = from->id;
  to->dx = (to->x - from->x) / (from->missed + 1);
  to->dy = (to->y - from->y) / (from->missed + 1);
  from->id = -1;
  return TRUE;
}

void
gcv_instance_ids_assign (GcvInstanceIds *self, const GcvBox *boxes, gint count, gint *ids)
{
  GcvKnownInstance now[G_N_ELEMENTS (self->known)];
  gint kept = count;

  for (gint i = 0; i < count; i++)
    now[i] = instance_at (boxes[i]);
  while (pair_nearest (self, boxes, count, now))
    continue;
  for (gint i = 0; i < count; i++)
    ids[i] = now[i].id = now[i].id >= 0 ? now[i].id : self->next_id++;

  for (gint k = 0; k < self->count && kept < (gint) G_N_ELEMENTS (now); k++) {
    if (self->known[k].id >= 0 && self->known[k].missed++ < GCV_INSTANCE_MEMORY)
      now[kept++] = self->known[k];
  }
  memcpy (self->known, now, kept * sizeof *now);
  self->count = kept;
}
