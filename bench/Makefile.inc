EXTRA_DIST += bench/checkpoint bench/checkpoint-table bench/compare-tools bench/overhead \
	bench/overhead-table bench/snapshot bench/workloads
