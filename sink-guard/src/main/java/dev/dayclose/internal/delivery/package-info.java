/**
 * Gets one batch into its table, each row once, whatever the server answers: it waits for a second replica, cuts the
 * batch, converts its columns, and finds the rows that the server rejects. Nothing here knows Flink or checkpoints.
 */
@NullMarked
package dev.dayclose.internal.delivery;

import org.jspecify.annotations.NullMarked;
