EXTRA_DIST += bench/compare-tools bench/run bench/snapshot bench/workloads \
	$(srcdir)/bench/harness/*.py
