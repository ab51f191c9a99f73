/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One SIFT on one picture, with its results on the host. A failure ends the program. */
#pragma once

#include "cuda/sift/sift.h"
#include "tests/support/backends.h"
#include "tests/support/image.h"

#define FOR_EACH_PROFILE(profile) \
  for (GcvSiftProfile profile = GCV_SIFT_PROFILE_FAST; (profile) <= GCV_SIFT_PROFILE_OPENCV; \
       (profile)++)

typedef struct
{
  GcvArena *arena;
  GcvFrame frame;
  GcvSift *sift;
  /* These two may be changed between calls. */
  GcvSiftParams params;
  GcvSiftMasks masks;
} Run;

typedef struct
{
  gint count;
  gboolean truncated;
  const GcvSiftKeypoint *points;
  const guint8 (*descriptors)[GCV_SIFT_DESCRIPTOR_SIZE];
  GcvSiftFeatures features;
} Found;

/* With the profile's defaults, but no limit. */
Run *run_new (GcvStream *stream, GcvSiftProfile profile, const TestImage *image, GcvFormat format);
void run_free (Run *run);
Found *run_extract (Run *run);
Found *run_describe (Run *run, const GcvSiftKeypoint *points, gint count, gboolean orient);

void found_free (Found *found);
/* That @found is the first @count rows of @all. */
void found_assert_head (const Found *found, const Found *all, gint count);

/* Dark dots of one shape, @period pixels apart, so that their responses tie. */
TestImage *dots_new (gint width, gint height, gint period);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Found, found_free)
