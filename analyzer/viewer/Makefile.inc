libanalyzer_a_SOURCES += \
	%D%/changes_document.c \
	%D%/checkpoint_document.c %D%/checkpoint_document.h \
	%D%/code_document.c %D%/code_document.h \
	%D%/findings_document.c \
	%D%/holders_document.c \
	%D%/page.c %D%/page.h \
	%D%/resident_document.c \
	%D%/run_document.c \
	%D%/server.h \
	%D%/types_document.c \
	%D%/view_document.c

if WITH_MICROHTTPD
libanalyzer_a_SOURCES += %D%/server.c
else
libanalyzer_a_SOURCES += %D%/server_missing.c
endif

# The page has the style sheets in this order, so a folder's rules win over the common ones.
VIEWER_FILES = $(sort $(wildcard $(srcdir)/%D%/page/*.*)) $(sort $(wildcard $(srcdir)/%D%/page/*/*.*))

nodist_libanalyzer_a_SOURCES += analyzer/viewer/page_files.c
EXTRA_DIST += analyzer/viewer/embed analyzer/viewer/page

analyzer/viewer/page_files.c: analyzer/viewer/embed $(VIEWER_FILES) $(sort $(dir $(VIEWER_FILES)))
	$(AM_V_GEN)$(MKDIR_P) analyzer/viewer && \
	sh $(srcdir)/analyzer/viewer/embed $(VIEWER_FILES) >$@.part && mv $@.part $@
