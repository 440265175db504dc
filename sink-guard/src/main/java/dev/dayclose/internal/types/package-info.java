/**
 * ClickHouse's types, and how one value of each becomes RowBinary. A value is written unchanged or refused, where the
 * client library's writer would cut it to fit.
 */
@NullMarked
package dev.dayclose.internal.types;

import org.jspecify.annotations.NullMarked;
