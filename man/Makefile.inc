EXTRA_DIST += man/generate

# The pages are made by running the command, which also says what pages there are.
if WITH_MANUAL
noinst_DATA = man/pages.stamp
man/pages.stamp: heapsake$(EXEEXT) include/heapsake.h docs/api.md docs/commands.md man/generate
	$(AM_V_GEN)rm -rf man/pages && LOWDOWN='$(LOWDOWN)' \
	$(SHELL) '$(srcdir)/man/generate' ./heapsake$(EXEEXT) '$(VERSION)' man/pages && touch $@

INSTALL_TARGETS += install-manual
install-manual: man/pages.stamp
	for section in man1 man3; do \
		$(MKDIR_P) '$(DESTDIR)$(mandir)'/$$section && \
		$(INSTALL_DATA) man/pages/$$section/* '$(DESTDIR)$(mandir)'/$$section || exit; \
	done

UNINSTALL_TARGETS += uninstall-manual
uninstall-manual: man/pages.stamp
	cd man/pages && for page in */*; do rm -f '$(DESTDIR)$(mandir)'/$$page; done
endif

CLEANFILES += man/pages.stamp
CLEAN_FOLDERS += man/pages

doc_DATA = $(wildcard $(srcdir)/docs/*.md)
