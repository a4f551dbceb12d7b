AC_PREREQ([2.69])
AC_INIT([tcemu], [0.1.0])
AC_CONFIG_SRCDIR([emu/include/tcemu.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_HEADERS([config.h:build-aux/config.h.in])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

# ./configure regenerates the build system itself; make must never overwrite it.
AM_MAINTAINER_MODE([disable])
ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

# Libraries. Everything that is missing is named at once.
missing=
PKG_CHECK_MODULES([JANSSON], [jansson], [], [missing="$missing libjansson-dev"])
PKG_CHECK_MODULES([GMP], [gmp], [], [missing="$missing libgmp-dev"])
PKG_CHECK_MODULES([MPFR], [mpfr >= 4], [], [missing="$missing libmpfr-dev"])
PKG_CHECK_MODULES([ZSTD], [libzstd], [], [missing="$missing libzstd-dev"])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [], [missing="$missing check"])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([packages are missing. On Debian or Ubuntu:
    sudo apt-get install$missing])])
PKG_CHECK_MODULES([LZ4], [liblz4],
    [have_lz4=yes
     AC_DEFINE([HAVE_LZ4], [1], [Define if LZ4-compressed fat binaries can be read.])],
    [have_lz4="no (install liblz4-dev)"])
PKG_CHECK_MODULES([LIBEDIT], [libedit],
    [have_libedit=yes
     AC_DEFINE([HAVE_LIBEDIT], [1], [Define if the debugger's prompt has line editing.])],
    [have_libedit="no (install libedit-dev)"])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([fma], [m])

# The CUDA Toolkit is optional: it is needed for the CUDA stand-ins and the kernels.
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [use the CUDA Toolkit in DIR (default: look for one)])],
    [], [with_cuda=auto])
AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [],
        [$CUDA_HOME/bin:$CUDA_PATH/bin:$PATH:/usr/local/cuda/bin:/opt/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])

cuda_absent=
AS_IF([test "$with_cuda" = no], [cuda_absent="configured --without-cuda"],
      [test -z "$NVCC"], [cuda_absent="nvcc was not found"], [
    cuda_version=`"$NVCC" --version | sed -n 's/.*release \([[0-9]]*\.[[0-9]]*\).*/\1/p'`
    CUDA_MAJOR=${cuda_version%.*}
    cuda_root=`readlink -f "$NVCC"`
    cuda_root=${cuda_root%/bin/nvcc}
    for dir in "$cuda_root" "$cuda_root"/targets/* /usr; do
        test -z "$CUDA_INCLUDE" && test -f "$dir/include/cuda_runtime_api.h" && CUDA_INCLUDE=$dir/include
        for lib in "$dir/lib64" "$dir/lib" "$dir/lib/$host_cpu-linux-gnu"; do
            test -z "$CUDA_LIBDIR" && test -f "$lib/libcudart.so" && test -f "$lib/stubs/libcuda.so" &&
                CUDA_LIBDIR=$lib
        done
    done
    AC_MSG_CHECKING([whether nvcc compiles for sm_90a])
    echo '__global__ void kernel() {}' >conftest.cu
    AS_IF([test "${CUDA_MAJOR:-0}" -lt 12], [cuda_absent="CUDA $cuda_version is too old; 12.0 or later is needed"],
          [test -z "$CUDA_INCLUDE" || test -z "$CUDA_LIBDIR"],
          [cuda_absent="cuda_runtime_api.h, libcudart.so or stubs/libcuda.so is missing from $cuda_root"],
          [! "$NVCC" -gencode arch=compute_90a,code=compute_90a -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
          [cuda_absent="$NVCC cannot compile for sm_90a; see config.log"])
    rm -f conftest.cu conftest.o
    AC_MSG_RESULT([${cuda_absent:-yes}])])
AS_IF([test -n "$cuda_absent" && test "$with_cuda" != auto && test "$with_cuda" != no],
    [AC_MSG_ERROR([--with-cuda: $cuda_absent])])

AS_IF([test -z "$cuda_absent"],
    [cuda_summary="$cuda_version in $cuda_root"
     AC_DEFINE([HAVE_CUDA], [1], [Define if the CUDA stand-ins and kernels are built.])],
    [cuda_summary="no ($cuda_absent): 'tcemu run' and the kernels are left out"])
AC_DEFINE_UNQUOTED([CUDA_ABSENT], ["$cuda_absent"], [Why the CUDA Toolkit is not used; empty if it is.])
AM_CONDITIONAL([HAVE_CUDA], [test -z "$cuda_absent"])
# nvcc knows Blackwell from 12.8 on.
AM_CONDITIONAL([HAVE_SM100], [test -z "$cuda_absent" && "$NVCC" --list-gpu-arch | grep -qx compute_100])
# 'tcemu bench' loads cuBLAS and cuDNN when it runs, so only their headers are needed here.
AS_IF([test -z "$cuda_absent" && test -f "$CUDA_INCLUDE/cublasLt.h"],
    [AC_DEFINE([HAVE_CUBLAS], [1], [Define if the CUDA Toolkit has cuBLAS's headers.])])
AS_IF([test -z "$cuda_absent"], [
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS -isystem $CUDA_INCLUDE"
    AC_CHECK_HEADER([cudnn_graph.h], [AC_DEFINE([HAVE_CUDNN], [1], [Define if cuDNN 9's headers are there.])], [],
        [#include <cudnn.h>])
    CPPFLAGS=$saved_CPPFLAGS])
AC_SUBST([CUDA_ABSENT], [$cuda_absent])
AC_SUBST([CUDA_INCLUDE])
AC_SUBST([CUDA_LIBDIR])
AC_SUBST([CUDA_MAJOR])

# A program built with pkg-config's flags finds the libraries in any prefix. nvcc takes -Xlinker, but not -Wl.
AS_CASE([$prefix], [/usr], [PC_RPATH=], [PC_RPATH='-Xlinker -rpath=${libdir}'])
AC_SUBST([PC_RPATH])

AC_CONFIG_FILES([Makefile emu/tcemu.pc kernels/tcemu-kernels.pc])
AC_OUTPUT

AS_ECHO(["
tcemu $VERSION
    compiler:          $CC $CFLAGS
    CUDA Toolkit:      $cuda_summary
    LZ4 fat binaries:  $have_lz4
    line editing:      $have_libedit
    prefix:            $prefix
"])
