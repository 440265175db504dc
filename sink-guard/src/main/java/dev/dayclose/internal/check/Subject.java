package dev.dayclose.internal.check;

import dev.dayclose.internal.client.Endpoint;
import dev.dayclose.internal.sql.TableName;
import java.io.Serializable;
import java.time.Duration;
import java.util.Set;

/** What the checks are about. */
public record Subject(Endpoint endpoint, TableName table, String stateDatabase, Duration retryHorizon, Set<Code> waived)
        implements Serializable {}
