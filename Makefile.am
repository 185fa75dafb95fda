AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=gnu11 $(WARNINGS)
ARFLAGS = cr

include_HEADERS = include/heapsake.h
bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_DIST = README.md docs

include shim/Makefile.inc
include analyzer/Makefile.inc
include analyzer/viewer/Makefile.inc
include bench/Makefile.inc
include examples/Makefile.inc
include scripts/Makefile.inc
include tests/Makefile.inc
