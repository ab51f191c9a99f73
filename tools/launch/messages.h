/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The messages of the plugin's elements, for people or as JSON. */
#pragma once

#include "tools/launch/common.h"

/* Passes over the messages of other plugins. With @names_input, each line starts with @input. */
void launch_print_message (GstMessage *message, const gchar *input, gboolean names_input);
void launch_print_message_as_json (GstMessage *message, const gchar *input);

gboolean launch_is_our_element (GstObject *object);
