ACLOCAL_AMFLAGS = -I m4
SUBDIRS = . po

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_srcdir)/lib $(DEPENDENCY_CPPFLAGS) \
  -DLOCALEDIR=\"$(localedir)\" -DG_LOG_DOMAIN=\"cudavision\" -DGST_USE_UNSTABLE_API
# Neither compiler fuses a multiply and an add unless the source says fmaf, so that arithmetic in
# shared headers rounds alike on both back ends.
AM_CFLAGS = -std=c11 -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd \
  $(WARNING_CFLAGS)
AM_NVCCFLAGS = -std=c++17 --fmad=false $(NVCC_ARCH_FLAGS) $(NVCC_WARNING_FLAGS)

SUFFIXES = .cu
AM_V_NVCC = $(nvcc_v_$(V))
nvcc_v_ = $(nvcc_v_$(AM_DEFAULT_VERBOSITY))
nvcc_v_0 = @echo "  NVCC    " $@;

# libtool adds -fPIC, which only the host compiler knows.
nvcc_compile = $(NVCC) --forward-unknown-to-host-compiler $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) \
  $(AM_NVCCFLAGS) $(NVCCFLAGS) -MD -MP -MT $@ -MF $*.cu.d -c -o $@ $<

.cu.lo:
	$(AM_V_NVCC)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(nvcc_compile)

.cu.$(OBJEXT):
	$(AM_V_NVCC)$(nvcc_compile)

nvcc_depfiles = $(wildcard */*.cu.d */*/*.cu.d */*/*/*.cu.d)
-include $(nvcc_depfiles)

noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
noinst_PROGRAMS =
BUILT_SOURCES =
CLEANFILES = $(nvcc_depfiles)
EXTRA_DIST = .ci .gitignore bootstrap pyproject.toml $(wildcard $(srcdir)/.clang-*)
AM_DISTCHECK_CONFIGURE_FLAGS = $(CUDA_OPTIONS)

# GStreamer does not look under /usr/local, so a system-wide install uses GStreamer's own folder.
plugindir = $(if $(filter /usr /usr/local,$(prefix)),$(GST_PLUGINS_DIR),$(libdir)/gstreamer-1.0)

install-data-hook:
	@test "$(plugindir)" = "$(GST_PLUGINS_DIR)" || \
	  echo "For GStreamer to find the plugin: export GST_PLUGIN_PATH=$(plugindir)"

nobase_dist_doc_DATA = $(wildcard $(addprefix $(srcdir)/,NEWS README.md docs/*.md docs/*/*))

include cuda/local.mk
include debian/local.mk
include gst/local.mk
include lib/local.mk
include pipelines/local.mk
include tests/local.mk
include tools/local.mk
