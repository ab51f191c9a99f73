/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/core/recording.h"

#define ARGUMENT_ALIGNMENT 16

void
gcv_recording_init (GcvRecording *self)
{
  self->steps = g_array_new (FALSE, TRUE, sizeof (GcvStep));
  self->arguments = g_byte_array_new ();
  self->urgency = 0;
  gcv_recording_reset (self);
}

void
gcv_recording_clear (GcvRecording *self)
{
  g_array_unref (self->steps);
  g_byte_array_unref (self->arguments);
}

static void
prerequisites_reset (GcvPrerequisites *prerequisites)
{
  for (gint branch = 0; branch < GCV_BRANCHES; branch++)
    prerequisites->steps[branch] = GCV_NO_STEP;
}

void
gcv_recording_reset (GcvRecording *self)
{
  g_array_set_size (self->steps, 0);
  g_byte_array_set_size (self->arguments, 0);
  for (gint branch = 0; branch < GCV_BRANCHES; branch++)
    prerequisites_reset (&self->branches[branch]);
  self->branch = 0;
  self->forked = FALSE;
}

void
gcv_recording_resume (GcvRecording *self, gint branch)
{
  g_return_if_fail (branch >= 0 && branch < GCV_BRANCHES);

  self->branch = branch;
  self->forked = TRUE;
}

void
gcv_recording_join (GcvRecording *self, gint branch)
{
  g_return_if_fail (branch >= 0 && branch < GCV_BRANCHES);

  gint *own = self->branches[self->branch].steps;
  for (gint i = 0; i < GCV_BRANCHES; i++)
    own[i] = MAX (own[i], self->branches[branch].steps[i]);
}

void
gcv_recording_add (GcvRecording *self, const GcvLaunch *launch, const gconstpointer *arguments,
    const gsize *argument_sizes, gint argument_count)
{
  static const guint8 padding[ARGUMENT_ALIGNMENT];
  GcvPrerequisites *branch = &self->branches[self->branch];
  GcvStep step = { *launch, *branch, .argument_count = argument_count, .urgency = self->urgency };
  GByteArray *bytes = self->arguments;

  if (launch->grid.x == 0 || launch->grid.y == 0 || launch->grid.z == 0)
    return;

  for (gint i = 0; i < argument_count; i++) {
    step.offsets[i] = bytes->len;
    g_byte_array_append (bytes, arguments[i], argument_sizes[i]);
    g_byte_array_append (bytes, padding, -bytes->len % ARGUMENT_ALIGNMENT);
  }
  step.offsets[argument_count] = bytes->len;

  prerequisites_reset (branch);
  branch->steps[self->branch] = (gint) self->steps->len;
  g_array_append_val (self->steps, step);
}

gboolean
gcv_recording_has_same_shape (const GcvRecording *a, const GcvRecording *b)
{
  if (a->steps->len != b->steps->len)
    return FALSE;
  for (guint i = 0; i < a->steps->len; i++) {
    const GcvStep *x = gcv_recording_get_step (a, i), *y = gcv_recording_get_step (b, i);

    if (x->launch.kernel != y->launch.kernel || x->urgency != y->urgency ||
        memcmp (&x->after, &y->after, sizeof x->after) != 0)
      return FALSE;
  }
  return TRUE;
}

gboolean
gcv_recording_has_same_step (const GcvRecording *a, const GcvRecording *b, guint index)
{
  const GcvStep *x = gcv_recording_get_step (a, index), *y = gcv_recording_get_step (b, index);
  const guint first = x->offsets[0], size = x->offsets[x->argument_count] - first;

  return memcmp (&x->launch, &y->launch, sizeof x->launch) == 0 &&
      memcmp (a->arguments->data + first, b->arguments->data + first, size) == 0;
}
