pkgconfigdir = $(libdir)/pkgconfig
cmakedir = $(libdir)/cmake/heapsake
completiondir = $(datadir)/bash-completion/completions

pkgconfig_DATA = packaging/heapsake.pc
cmake_DATA = packaging/heapsake-config.cmake packaging/heapsake-config-version.cmake
dist_cmake_DATA = packaging/heapsake-add-test.cmake packaging/heapsake-each-case.cmake
completion_DATA = packaging/heapsake

FILLED_IN = $(pkgconfig_DATA) $(cmake_DATA)
CLEANFILES += $(FILLED_IN) $(completion_DATA)
EXTRA_DIST += $(FILLED_IN:=.in) packaging/completion.sh \
	debian/changelog debian/control debian/prerm debian/rules debian/source/format

# Each file finds the rest by paths from its own folder, so an installed tree can be moved.
packaging/heapsake.pc: own_folder = $(pkgconfigdir)
$(cmake_DATA): own_folder = $(cmakedir)
path_to = $(shell realpath -ms --relative-to='$(own_folder)' '$1')

$(FILLED_IN): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) packaging && \
	sed -e 's|%VERSION%|$(VERSION)|' -e 's|%TO_BINDIR%|$(call path_to,$(bindir))|' \
		-e 's|%TO_LIBDIR%|$(call path_to,$(libdir))|' \
		-e 's|%TO_INCLUDEDIR%|$(call path_to,$(includedir))|' $< >$@.part && mv $@.part $@

# bash-completion looks for a file with the command's name.
packaging/heapsake: packaging/completion.sh
	$(AM_V_GEN)$(MKDIR_P) packaging && cat $< >$@
