/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A YUV4MPEG2 parser. GStreamer's own refuses more than 8 bits and long headers, and ignores the
 * range. */
#pragma once

/* For this process's decodebins, ahead of any other. */
void launch_y4m_register (void);
