/**
 * What the subtasks of one sink have in common when they run in one JVM. It keeps their questions and records few at
 * a high parallelism; no guarantee depends on it.
 */
@NullMarked
package dev.dayclose.internal.shared;

import org.jspecify.annotations.NullMarked;
