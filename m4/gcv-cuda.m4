dnl GCV_CHECK_CUDA
dnl Looks for the CUDA Toolkit, libgstcuda and cuDNN. Sets the HAVE_CUDA and HAVE_CUDNN
dnl conditionals, and cuda_summary and cudnn_summary.
AC_DEFUN([GCV_CHECK_CUDA], [
  AC_REQUIRE([AC_CANONICAL_HOST])
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [use the CUDA Toolkit in DIR @<:@default: if found@:>@])],
    [], [with_cuda=auto])
  AC_ARG_WITH([cuda-arch],
    [AS_HELP_STRING([--with-cuda-arch=LIST],
      [compute capabilities to build for, such as "86,90"; "75-ptx" is PTX alone
       @<:@default: 7.5 and up@:>@])])
  AC_ARG_WITH([cudnn],
    [AS_HELP_STRING([--with-cudnn@<:@=DIR@:>@], [use the cuDNN 9 headers in DIR/include @<:@default: if found@:>@])],
    [], [with_cudnn=auto])
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
  : ${NVCCFLAGS="-O3"}

  cuda_missing=
  AS_CASE([$with_cuda],
    [no], [cuda_missing="switched off"],
    [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [], [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin:/opt/cuda/bin])],
    [NVCC=$with_cuda/bin/nvcc])
  AS_IF([test -z "$cuda_missing"], [
    cuda_version=`$NVCC --version 2>/dev/null | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p'`
    AS_CASE([$cuda_version],
      [12.*|13.*], [],
      [""], [cuda_missing="nvcc not found"],
      [cuda_missing="CUDA 12 or 13 is needed, found $cuda_version"])])
  AS_IF([test -z "$cuda_missing"], [
    PKG_CHECK_MODULES([GST_CUDA], [gstreamer-cuda-1.0], [], [cuda_missing="gstreamer-cuda-1.0 not found"])])

  AS_IF([test -z "$cuda_missing"], [
    _GCV_CUDA_FLAGS
    _GCV_CHECK_CUDNN
    AC_DEFINE([HAVE_CUDA], [1], [Define to build the CUDA back end])
    cuda_summary="yes: CUDA $cuda_version, for $cuda_archs"
  ], [
    AS_CASE([$with_cuda], [auto|no], [], [AC_MSG_ERROR([cannot build the CUDA back end: $cuda_missing])])
    cuda_summary="no: $cuda_missing"
    cudnn_summary="no: needs the CUDA back end"
  ])
  AM_CONDITIONAL([HAVE_CUDA], [test -z "$cuda_missing"])
  AM_CONDITIONAL([HAVE_CUDNN], [test "$have_cudnn" = yes])
])

AC_DEFUN([_GCV_CUDA_FLAGS], [
  cuda_root=`readlink -f "$NVCC" | sed 's|/bin/nvcc$||'`
  CUDA_CPPFLAGS=
  CUDA_LIBS="-lcudart_static -lstdc++ -ldl -lrt -lpthread"
  dnl A distribution's toolkit is in the compiler's own search path.
  AS_IF([test "$cuda_root" != /usr], [
    for dir in "$cuda_root" "$cuda_root"/targets/*; do
      AS_IF([test -f "$dir/include/cuda_runtime_api.h"], [
        CUDA_CPPFLAGS="-I$dir/include"
        CUDA_LIBS="-L$dir/lib64 -L$dir/lib $CUDA_LIBS"
        break])
    done])

  AS_IF([test -n "$with_cuda_arch"], [cuda_archs=`echo "$with_cuda_arch" | tr , ' ' | tr -d .`], [
    dnl Machine code runs on later minor versions, and the PTX on later major ones. A Jetson runs only
    dnl its own machine code, or PTX that is no newer: Orin is 87, and Thor 110 (101 in CUDA 12).
    AS_CASE([$host_cpu], [aarch64], [cuda_wanted="75 80 87 90 100 101 110 120"], [cuda_wanted="75 80 90 100 120"])
    cuda_archs=
    for arch in $cuda_wanted; do
      AS_IF([$NVCC --list-gpu-arch | grep -qx compute_$arch],
        [cuda_archs="$cuda_archs$arch " cuda_newest=$arch])
    done
    cuda_archs="${cuda_archs}80-ptx $cuda_newest-ptx"])

  NVCC_ARCH_FLAGS=
  for arch in $cuda_archs; do
    number=${arch%-ptx}
    AS_IF([test "$number" -ge 75 2>/dev/null], [],
      [AC_MSG_ERROR([--with-cuda-arch: "$arch" is not a compute capability of 75 or more])])
    dnl 90a runs on the same cards as 90, and has the instruction wgmma.
    AS_CASE([$arch], [90], [number=90a])
    AS_CASE([$arch], [*-ptx], [code=compute_$number], [code=sm_$number])
    NVCC_ARCH_FLAGS="$NVCC_ARCH_FLAGS -gencode arch=compute_$number,code=$code"
  done

  NVCC_WARNING_FLAGS="-Wall"
  AS_IF([test "$enable_werror" = yes], [NVCC_WARNING_FLAGS="-Wall -Werror all-warnings"])
  AC_SUBST([CUDA_ROOT], [$cuda_root])
  AC_SUBST([CUDA_LIBS])
  AC_SUBST([NVCC_ARCH_FLAGS])
  AC_SUBST([NVCC_WARNING_FLAGS])
])

dnl Only the headers are needed: the library is loaded on first use.
AC_DEFUN([_GCV_CHECK_CUDNN], [
  have_cudnn=no
  AS_CASE([$with_cudnn], [yes|no|auto], [], [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -I$with_cudnn/include"])
  AS_IF([test "$with_cudnn" != no], [
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
    AC_MSG_CHECKING([for the cuDNN 9 headers])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <cudnn.h>]], [[_Static_assert (CUDNN_MAJOR == 9, "");]])],
      [have_cudnn=yes])
    AC_MSG_RESULT([$have_cudnn])
    CPPFLAGS=$saved_CPPFLAGS])
  AS_IF([test $have_cudnn = yes], [
    AC_DEFINE([HAVE_CUDNN], [1], [Define if the cuDNN 9 headers are there])
    cudnn_summary="yes, loaded on first use"
  ], [
    AS_CASE([$with_cudnn], [auto|no], [], [AC_MSG_ERROR([the cuDNN 9 headers were not found])])
    cudnn_summary="no: cudasaliency model=gaze runs on the CPU"
  ])
])
