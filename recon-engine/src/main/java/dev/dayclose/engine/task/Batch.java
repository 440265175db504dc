package dev.dayclose.engine.task;

import java.io.Serializable;
import java.util.List;

/**
 * Tasks that one worker runs in order: a report comes before those that it feeds.
 *
 * @param goesLast whether it waits for all others, because one of its scans was stopped last time
 */
public record Batch(List<Task> tasks, boolean goesLast) implements Serializable {}
