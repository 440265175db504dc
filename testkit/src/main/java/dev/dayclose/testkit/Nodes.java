package dev.dayclose.testkit;

import java.util.List;

/** Running servers, and how to end them. */
record Nodes(List<String> urls, Runnable stop) {}
