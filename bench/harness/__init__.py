"""The measurements behind docs/performance.md: a module for each group of tables."""
