# One non-recursive build; each folder lists its own files in its local.am.

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/emu/include -I$(srcdir)/emu -I$(srcdir)
# Results are compared bit for bit, so the compiler must not fuse a multiply with an add.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off $(warnings)
warnings = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla

# The PTX is what the emulator runs, so it is always embedded.
nvcc_flags = -std=c++17 -O2 -lineinfo -cudart shared -gencode 'arch=compute_90a,code=[compute_90a,sm_90a]' \
	-I$(srcdir) $(nvcc_warnings)
nvcc_warnings = -Xcompiler -Wall,-Wextra
# A program built by nvcc needs the runtime of any sanitizer that the stand-ins were built with.
nvcc_link_flags = $(foreach flag,$(subst $(comma), -fsanitize=,$(filter -fsanitize=%,$(CFLAGS))),-Xcompiler $(flag)) \
	-L$(CUDA_LIBDIR) -L$(CUDA_LIBDIR)/stubs -Xlinker -rpath,$(CUDA_LIBDIR)
comma = ,
AM_V_NVCC = $(AM_V_GEN:GEN=NVCC)

if WERROR
warnings += -Werror
nvcc_warnings += -Werror all-warnings -Xcompiler -Werror
endif

bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST = README.md docs .ci/packages

# Folders with targets that Automake cannot describe add to these.
local_all =
local_check =
local_install =
local_uninstall =

include emu/local.am
include kernels/local.am
include verify/local.am
include traces/local.am
include tests/local.am
include tests/external/local.am

all-local: $(local_all)
install-exec-local: $(local_install)
uninstall-local: $(local_uninstall)
check_DATA = $(local_check)

CONFIG_STATUS_DEPENDENCIES = $(srcdir)/configure.ac $(srcdir)/Makefile.am \
	$(wildcard $(srcdir)/[ektv]*/local.am $(srcdir)/[ektv]*/*/local.am)

dist-hook:
	if test -f $(srcdir)/build-aux/configure; then cp -f $(srcdir)/build-aux/configure $(distdir)/configure; fi
