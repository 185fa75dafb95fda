moduledir = $(pythondir)/heapsake
distinfodir = $(pythondir)/heapsake-$(VERSION).dist-info

dist_module_DATA = %D%/heapsake/__init__.py %D%/heapsake/_decorate.py %D%/heapsake/_scopes.py \
	%D%/heapsake/_shim.py %D%/heapsake/py.typed %D%/heapsake/pytest_plugin.py
EXTRA_DIST += %D%/pyproject.toml

# pytest finds the plugin by this metadata. It lists no files, so pip leaves them to `make uninstall`.
# That of another version would be found too, so it is removed.
INSTALL_TARGETS += install-python-metadata
install-python-metadata:
	rm -rf '$(DESTDIR)$(pythondir)'/heapsake-*.dist-info
	umask 022 && $(MKDIR_P) '$(DESTDIR)$(distinfodir)' && cd '$(DESTDIR)$(distinfodir)' && \
	printf 'Metadata-Version: 2.1\nName: heapsake\nVersion: $(VERSION)\n' >METADATA && \
	printf '[pytest11]\nheapsake = heapsake.pytest_plugin\n' >entry_points.txt

# Even an empty folder of that name could be imported.
UNINSTALL_TARGETS += uninstall-python
uninstall-python:
	rm -rf '$(DESTDIR)$(moduledir)' '$(DESTDIR)$(distinfodir)'
