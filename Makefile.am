AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=gnu11 $(WARNINGS)
ARFLAGS = cr

include_HEADERS = include/heapsake.h include/heapsake-benchmark.h include/heapsake-catch2.h \
	include/heapsake-framework.h include/heapsake-gtest.h
bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_DIST = .gitignore CONTRIBUTING.md README.md docs
INSTALL_TARGETS =
UNINSTALL_TARGETS =
CLEAN_FOLDERS =

include shim/Makefile.inc
include python/Makefile.inc
if ANALYZER
include analyzer/Makefile.inc
include bench/Makefile.inc
include examples/Makefile.inc
include man/Makefile.inc
include packaging/Makefile.inc
include scripts/Makefile.inc
include tests/Makefile.inc
include tests/fuzz/Makefile.inc
endif

install-data-local: $(INSTALL_TARGETS)
uninstall-local: $(UNINSTALL_TARGETS)
.PHONY: check-quick $(INSTALL_TARGETS) $(UNINSTALL_TARGETS)

clean-local:
	rm -rf $(CLEAN_FOLDERS)

# The scripts' downloads and caches are slow to get again, so `make clean` keeps them.
distclean-local:
	rm -rf fuzz mypy-cache node sanitized

# The whole suite needs what scripts/test installs. Unless PYTEST_FLAGS picks others, distcheck runs
# the unit tests and these, which show that a tarball is whole.
DISTCHECK_TESTS = -k 'test_examples or test_install or test_ledger or test_stored or test_tarball'
PYTEST_FLAGS ?= $(if $(filter distcheck,$(MAKECMDGOALS)),$(DISTCHECK_TESTS))
export PYTEST_FLAGS
