gst_libelements_la_SOURCES += \
  gst/memory/array-memory.c \
  gst/memory/array-memory.h \
  gst/memory/colorimetry.c \
  gst/memory/colorimetry.h \
  gst/memory/interop.h \
  gst/memory/lazy-memory.c \
  gst/memory/lazy-memory.h \
  gst/memory/mapping.c \
  gst/memory/mapping.h \
  gst/memory/mirror.c \
  gst/memory/mirror.h

if HAVE_CUDA
gst_libelements_la_SOURCES += gst/memory/interop.c
else
gst_libelements_la_SOURCES += gst/memory/interop-none.c
endif
