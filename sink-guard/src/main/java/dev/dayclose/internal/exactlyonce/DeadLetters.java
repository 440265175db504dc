package dev.dayclose.internal.exactlyonce;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.check.DeduplicationWindows;
import dev.dayclose.core.check.Finding;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.internal.batch.OpenBatches;
import dev.dayclose.internal.encode.BadValueException;
import dev.dayclose.internal.encode.MappedFormat;
import dev.dayclose.internal.encode.RowEncoder;
import dev.dayclose.internal.encode.Target;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects bad rows as text for the dead-letter table. Its batches are committed like any other. */
final class DeadLetters {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);
    private static final List<String> COLUMNS = List.of("at", "pipeline", "detail", "bad_column", "reason", "row");
    private static final String SHAPE = "at DateTime, pipeline String, detail String, bad_column String,"
            + " reason String, row Map(String, Nullable(String))";

    private final RowOptions<?> options;
    private final RowEncoder<Object[], ?> encoder;
    private final OpenBatches batches;
    private final Counter count;

    /** Fails with a {@link ConfigurationException} unless the table can take such rows once each. */
    DeadLetters(RowOptions<?> options, Statements server, Target target, Table detail, MetricGroup metrics) {
        this.options = options;
        requireWritable(options.guard().subject(), server, target.table(), detail);
        RowBatcher.requireStableShards(server, target.table(), COLUMNS);
        this.encoder = encoder(server, target);
        this.batches = new OpenBatches(encoder.layout(), ZoneOffset.UTC, options.batchBytes());
        this.count = metrics.counter("deadLetterRows");
    }

    private static void requireWritable(Subject subject, Statements server, Table table, Table detail) {
        String findings = new DeduplicationWindows(server, subject.endpoint().user())
                .check(table, detail).stream()
                        .map(found -> found.unless(subject.waived()))
                        .filter(Finding::fails)
                        .map(Finding::toString)
                        .collect(joining(" "));
        if (!findings.isEmpty()) {
            throw new ConfigurationException("The dead-letter table " + table.name() + " cannot be used: " + findings);
        }
        if (!server.isGranted("INSERT ON " + table.name().sql())) {
            throw new ConfigurationException("The dead-letter table cannot be written. Run: GRANT INSERT ON "
                    + table.name() + " TO " + subject.endpoint().user());
        }
    }

    /** Tries a row now, so that a table of another shape does not wait for the first bad row to show it. */
    private RowEncoder<Object[], ?> encoder(Statements server, Target target) {
        try {
            RowEncoder<Object[], ?> tried =
                    new RowEncoder<>(server, target, new MappedFormat<Object[]>(COLUMNS, row -> row));
            tried.encode(letter(Collections.singletonMap("column", null), "column", "reason"));
            return tried;
        } catch (ConfigurationException | BadValueException e) {
            throw new ConfigurationException(
                    "The dead-letter table needs the columns (" + SHAPE + "). " + e.getMessage());
        }
    }

    void add(Map<String, @Nullable String> row, BadValueException problem, OpenBatches.Output full) throws IOException {
        if (count.getCount() == 0) {
            LOG.warn(
                    "Pipeline {} sends a row to {}, and will not log further ones. {}",
                    options.guard().pipeline(),
                    options.deadLetterTable(),
                    problem.getMessage());
        }
        batches.add(
                encoder.encode(letter(row, problem.column(), problem.getMessage())),
                RowBatcher.NOT_WRITTEN,
                RowBatcher.NOT_WRITTEN,
                full);
        count.inc();
    }

    private Object[] letter(Map<String, @Nullable String> row, String column, String reason) {
        return new Object[] {
            Instant.now().truncatedTo(ChronoUnit.SECONDS),
            options.guard().pipeline(),
            options.guard().subject().table().toString(),
            column,
            reason,
            row
        };
    }

    void flush(OpenBatches.Output sealed) throws IOException {
        batches.flush(sealed);
    }
}
