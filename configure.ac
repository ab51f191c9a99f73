AC_PREREQ([2.69])
AC_INIT([gst-cudavision], [0.2.0])
AC_CONFIG_SRCDIR([cuda/core/stream.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects dist-xz no-dist-gzip tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: ${CFLAGS="-g -O3"}
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
LT_LIB_M

AM_GNU_GETTEXT([external])
AM_GNU_GETTEXT_VERSION([0.21])
AC_DEFINE([GETTEXT_PACKAGE], [PACKAGE], [The gettext domain])

PKG_CHECK_MODULES([BASE], [glib-2.0 >= 2.72 gmodule-no-export-2.0 jansson >= 2.11 libpng >= 1.6 zlib])
PKG_CHECK_MODULES([GST], [gstreamer-1.0 >= 1.22 gstreamer-base-1.0 gstreamer-video-1.0])
PKG_CHECK_EXISTS([gstreamer-1.0 >= 1.24], [PKG_CHECK_MODULES([ANALYTICS], [gstreamer-analytics-1.0])])
PKG_CHECK_MODULES([LAUNCH], [gstreamer-audio-1.0 gstreamer-codecparsers-1.0 gstreamer-pbutils-1.0])
PKG_CHECK_MODULES([GST_CHECK], [gio-2.0 gstreamer-check-1.0 gstreamer-app-1.0 gstreamer-controller-1.0])
PKG_CHECK_VAR([GST_PLUGINS_DIR], [gstreamer-1.0], [pluginsdir])

AC_ARG_WITH([package-origin],
  [AS_HELP_STRING([--with-package-origin=URL], [who provides this build, as gst-inspect shows it])],
  [AS_CASE([$withval], [yes|no|""], [AC_MSG_ERROR([--with-package-origin takes a URL or a name])])],
  [with_package_origin="Built from the $PACKAGE_NAME sources"])
AC_DEFINE_UNQUOTED([GST_PACKAGE_ORIGIN], ["$with_package_origin"], [Who provides this build])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 -Wvla -Wno-unused-parameter"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CACHE_CHECK([whether functions can be cloned for x86-64-v3], [gcv_cv_target_clones],
  [AC_LINK_IFELSE([AC_LANG_PROGRAM(
      [[__attribute__ ((target_clones ("arch=x86-64-v3", "default"))) int f (void) { return 0; }]],
      [[return f ();]])],
    [gcv_cv_target_clones=yes], [gcv_cv_target_clones=no])])
AS_IF([test "$gcv_cv_target_clones" = yes],
  [AC_DEFINE([HAVE_TARGET_CLONES], [1], [Define if functions can be cloned for x86-64-v3])])

GCV_CHECK_CUDA
dnl For the builds that `make distcheck` and `make deb` start.
AC_SUBST([CUDA_OPTIONS], ["--with-cuda=$with_cuda --with-cuda-arch=$with_cuda_arch --with-cudnn=$with_cudnn"])

dnl Warnings in other people's headers are not ours to fix.
DEPENDENCY_CPPFLAGS=`echo " $BASE_CFLAGS $GST_CFLAGS $LAUNCH_CFLAGS $GST_CUDA_CFLAGS $CUDA_CPPFLAGS" |
  sed 's| -I/usr/include | |g; s/ -I/ -isystem /g; s/ -pthread//g'`
AC_SUBST([DEPENDENCY_CPPFLAGS])

AC_CONFIG_FILES([Makefile lib/cudavision-1.0.pc po/Makefile.in])
AC_OUTPUT

dnl Not a notice, which --quiet would hide.
cat <<SUMMARY

  $PACKAGE_STRING

  GStreamer      `$PKG_CONFIG --modversion gstreamer-1.0`
  CPU back end   yes
  CUDA back end  $cuda_summary
  cuDNN          $cudnn_summary
  Prefix         $prefix

SUMMARY
