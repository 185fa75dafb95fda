EXTRA_DIST += bench/compare-tools bench/overhead bench/overhead-table bench/workloads
