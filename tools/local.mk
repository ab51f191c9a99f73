# What opens inputs and sets up the elements, which the Python package shares.
noinst_LTLIBRARIES += tools/libinput.la
tools_libinput_la_SOURCES = \
  tools/launch/analysis.c \
  tools/launch/analysis.h \
  tools/launch/chart.c \
  tools/launch/chart.h \
  tools/launch/colour.c \
  tools/launch/colour.h \
  tools/launch/common.c \
  tools/launch/common.h \
  tools/launch/comparison.c \
  tools/launch/comparison.h \
  tools/launch/decoder.c \
  tools/launch/decoder.h \
  tools/launch/files.c \
  tools/launch/files.h \
  tools/launch/first-frames.c \
  tools/launch/first-frames.h \
  tools/launch/fit.c \
  tools/launch/fit.h \
  tools/launch/headers.c \
  tools/launch/headers.h \
  tools/launch/images.c \
  tools/launch/images.h \
  tools/launch/input.c \
  tools/launch/input.h \
  tools/launch/reference.c \
  tools/launch/reference.h \
  tools/launch/source.c \
  tools/launch/source.h \
  tools/launch/terminal.c \
  tools/launch/terminal.h \
  tools/launch/y4m.c \
  tools/launch/y4m.h \
  gst/export/json.c
tools_libinput_la_CPPFLAGS = $(AM_CPPFLAGS)
tools_libinput_la_LIBADD = gst/libimagefile.la $(LAUNCH_LIBS) $(GST_LIBS) $(BASE_LIBS) $(LTLIBINTL) $(LIBM)

bin_PROGRAMS = tools/cudavision-launch
tools_cudavision_launch_SOURCES = \
  tools/launch/encoder.c \
  tools/launch/encoder.h \
  tools/launch/job.c \
  tools/launch/job.h \
  tools/launch/main.c \
  tools/launch/messages.c \
  tools/launch/messages.h \
  tools/launch/options.c \
  tools/launch/options.h \
  tools/launch/output-images.c \
  tools/launch/output-video.c \
  tools/launch/output-window.c \
  tools/launch/output.c \
  tools/launch/output.h \
  tools/launch/png.c \
  tools/launch/png.h \
  tools/launch/report.c \
  tools/launch/report.h \
  tools/launch/sharpest.c \
  tools/launch/sharpest.h \
  tools/launch/stats.c \
  tools/launch/stats.h
tools_cudavision_launch_CPPFLAGS = $(AM_CPPFLAGS) -DPLUGINDIR=\"$(plugindir)\"
tools_cudavision_launch_LDFLAGS =
tools_cudavision_launch_LDADD = tools/libinput.la

dist_man_MANS = tools/cudavision-launch.1
