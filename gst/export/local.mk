gst_libelements_la_SOURCES += \
  gst/export/colmap.c \
  gst/export/colmap.h \
  gst/export/file.c \
  gst/export/file.h \
  gst/export/folder.c \
  gst/export/folder.h \
  gst/export/json.c \
  gst/export/json.h \
  gst/export/png.c \
  gst/export/png.h
