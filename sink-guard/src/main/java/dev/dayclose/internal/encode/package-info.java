/**
 * Turns a user's records into the rows of one table. It matches their fields with the columns, fills in defaults, and
 * turns a change log into the rows of a ReplacingMergeTree.
 */
@NullMarked
package dev.dayclose.internal.encode;

import org.jspecify.annotations.NullMarked;
