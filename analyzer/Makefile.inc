ANALYZER_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/analyzer $(JSON_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS) \
	$(CRYPTO_CFLAGS) $(PROTOBUF_CFLAGS) $(CURL_CFLAGS) $(HTTPD_CFLAGS) $(CAPSTONE_CFLAGS) \
	$(LZMA_CFLAGS) $(DEBUGINFOD_CFLAGS) \
	-I$(builddir)/analyzer -DBINDIR_TO_LIBDIR='"$(BINDIR_TO_LIBDIR)"'
ANALYZER_LIBS = libanalyzer.a $(JSON_LIBS) $(DW_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS) $(DEMANGLE_LIBS) \
	$(CRYPTO_LIBS) $(PROTOBUF_LIBS) $(HTTPD_LIBS) -lm

# The command finds its shim by this path, so an installed tree can be moved.
BINDIR_TO_LIBDIR = $(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')

bin_PROGRAMS += heapsake
heapsake_CPPFLAGS = $(ANALYZER_CPPFLAGS) $(ASSERT_CPPFLAGS)
heapsake_LDADD = $(ANALYZER_LIBS)
heapsake_SOURCES =

# Everything but the commands, so that the unit tests can link it.
noinst_LIBRARIES += libanalyzer.a
libanalyzer_a_CPPFLAGS = $(ANALYZER_CPPFLAGS) $(ASSERT_CPPFLAGS)
libanalyzer_a_SOURCES =
nodist_libanalyzer_a_SOURCES =

# config.h changes with --enable-debug, so switching that option recompiles the analyzer.
$(heapsake_OBJECTS) $(libanalyzer_a_OBJECTS): config.h

include analyzer/attach/Makefile.inc
include analyzer/base/Makefile.inc
include analyzer/bench/Makefile.inc
include analyzer/cmd/Makefile.inc
include analyzer/compare/Makefile.inc
include analyzer/explain/Makefile.inc
include analyzer/export/Makefile.inc
include analyzer/gate/Makefile.inc
include analyzer/graph/Makefile.inc
include analyzer/heap/Makefile.inc
include analyzer/machine/Makefile.inc
include analyzer/model/Makefile.inc
include analyzer/output/Makefile.inc
include analyzer/pack/Makefile.inc
include analyzer/query/Makefile.inc
include analyzer/record/Makefile.inc
include analyzer/replay/Makefile.inc
include analyzer/symbolizer/Makefile.inc
include analyzer/symbols/Makefile.inc
include analyzer/trace/Makefile.inc
include analyzer/types/Makefile.inc
include analyzer/viewer/Makefile.inc
include analyzer/watch/Makefile.inc
