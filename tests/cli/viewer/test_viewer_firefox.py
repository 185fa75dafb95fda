"""Pointer, keyboard, URL and layout in Firefox: from the file, and served through a tunnel."""
from page_cases import page_tests
from page_traces import common_traces

errors, test_page = page_tests(["page-navigation.js"],
                               lambda folder: common_traces(folder, "snapshot", "long"),
                               browser="firefox", forwarded=True)
