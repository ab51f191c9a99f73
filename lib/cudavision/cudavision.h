/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library for applications that use the cudavision plugin. pkg-config: cudavision-1.0 */
#pragma once

#include <cudavision/engine.h>
#include <cudavision/result.h>
