# One non-recursive build; each folder lists its own files in its local.am.

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/emu/include -I$(srcdir)/emu -I$(srcdir)
# Results are compared bit for bit, so the compiler must not fuse a multiply with an add.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fno-semantic-interposition $(warnings)
warnings = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla

# The PTX is what the emulator runs, so it is always embedded.
nvcc_flags = -std=c++17 -O2 -lineinfo -cudart shared -gencode 'arch=compute_90a,code=[compute_90a,sm_90a]' \
	-I$(srcdir) $(nvcc_warnings)
nvcc_warnings = -Xcompiler -Wall,-Wextra
# A program built by nvcc needs the runtime of any sanitizer that the stand-ins were built with.
nvcc_link_flags = $(foreach flag,$(subst $(comma), -fsanitize=,$(filter -fsanitize%,$(CFLAGS))),-Xcompiler $(flag)) \
	-L$(CUDA_LIBDIR) -L$(CUDA_LIBDIR)/stubs -Xlinker -rpath,$(CUDA_LIBDIR)
comma = ,
AM_V_NVCC = $(AM_V_GEN:GEN=NVCC)
into_target = >$@.part && mv $@.part $@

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
EXTRA_DIST = docs .ci/packages

nobase_doc_DATA = README.md traces/README.md tests/check/h100.md \
	$(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/docs/*.* $(srcdir)/docs/*/*.*))

# Folders with targets that Automake cannot describe add to these.
local_check =

include emu/local.am
include kernels/local.am
include verify/local.am
include traces/local.am
include tests/local.am
include tests/external/local.am

check_DATA = $(local_check)

# Automake removes only files. The folders named after the package go too, if nothing else is in them.
uninstall-hook:
	for folder in '$(pkgdatadir)' '$(pkgincludedir)' '$(pkglibdir)' '$(pkglibexecdir)' '$(docdir)'; do \
		test ! -d "$(DESTDIR)$$folder" || find "$(DESTDIR)$$folder" -depth -type d -empty -delete; \
	done

CONFIG_STATUS_DEPENDENCIES = $(srcdir)/configure.ac $(srcdir)/Makefile.am \
	$(wildcard $(srcdir)/[ektv]*/local.am $(srcdir)/[ektv]*/*/local.am)

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
	if test -f $(srcdir)/build-aux/configure; then cp -f $(srcdir)/build-aux/configure $(distdir)/configure; fi
