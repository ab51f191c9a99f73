/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole pipeline around a cudaflip called f, and a record of what leaves that. A failure, or a
 * wait that does not end, ends the program. */
#pragma once

#include "tests/support/element.h"

/* In a description, stands for an appsrc that takes rig_push(). Its name follows. */
#define RIG_SOURCE \
  "appsrc format=time max-bytes=0 caps=video/x-raw,format=GRAY8,width=4,height=4,framerate=0/1 " \
  "name="
#define RIG_FLIP "cudaflip name=f backend=cpu overlay=none "

typedef struct
{
  GstClockTime pts;
  gboolean paired;
  GstClockTime reference_pts;
  gdouble mean;
} Outcome;

typedef struct
{
  GstElement *pipeline, *flip;

  GMutex lock;
  GCond changed;
  /* Of Outcome, since the last flush. Read it freely once the stream has ended. */
  GArray *outcomes;
  GstStructure *summary;
} Rig;

/* In the NULL state. */
Rig *rig_new (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
void rig_free (Rig *rig);
void rig_play (Rig *rig);
void rig_preroll (Rig *rig);
/* Returns: (transfer none) */
GstElement *rig_get (Rig *rig, const gchar *name);
GstPad *rig_get_pad (Rig *rig, const gchar *element, const gchar *pad);

/* Gives the source @name a flat frame. Frames of different @level score above 0. */
void rig_push (Rig *rig, const gchar *name, gint level, GstClockTime pts, GstClockTime duration);
/* Frames @first to @end - 1 of a stream at 25 frames a second. */
void rig_push_range (Rig *rig, const gchar *name, gint first, gint end);
void rig_end (Rig *rig, const gchar *name);

guint rig_count (Rig *rig);
void rig_await_count (Rig *rig, guint count);
/* Asserts that no error comes before a message of @type. Returns: (transfer full) */
GstMessage *rig_await_message (Rig *rig, GstMessageType type);
/* Plays to the end. */
void rig_finish (Rig *rig);

/* @expected has a character for each frame: = scored 0, x scored more, and - was unpaired. */
void rig_assert_scores (Rig *rig, const gchar *expected);
void rig_assert_all_equal (Rig *rig, guint frames);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)
