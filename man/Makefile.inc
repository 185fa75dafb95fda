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

# The pages are installed with the examples that they use, in docdir/examples.
doc_DATA = docs/viewer.png
nobase_doc_DATA = $(wildcard $(foreach folder,* */*,$(addprefix $(srcdir)/examples/$(folder)/, \
	*.c *.cpp *.h *.jq *.json *.patch *.py *.rs *.txt)))
DOC_PAGES = $(patsubst $(srcdir)/docs/%,%,$(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*/*.md))

# A link to an example gets one level shorter. Of a link to any other source, only the text stays.
INSTALL_TARGETS += install-pages
install-pages:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/guides'
	for page in $(DOC_PAGES); do \
		case $$page in */*) top='\.\./\.\./' ;; *) top='\.\./' ;; esac; \
		sed -Ez -e 's,\]\(((\.\./)*)\.\./examples/,](\1examples/,g' \
			-e "s,\[([^][]*)\]\($$top[^)]*\),\1,g" \
			'$(srcdir)/docs/'$$page >'$(DESTDIR)$(docdir)'/$$page && \
		chmod 644 '$(DESTDIR)$(docdir)'/$$page || exit; \
	done

UNINSTALL_TARGETS += uninstall-pages
uninstall-pages:
	for page in $(DOC_PAGES); do rm -f '$(DESTDIR)$(docdir)'/$$page; done
