package dev.dayclose.sql;

import dev.dayclose.core.catalog.TimeAxis;
import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.internal.encode.ChangeLogTable;
import dev.dayclose.internal.encode.RowEncoder;
import dev.dayclose.internal.encode.RowLayout;
import dev.dayclose.internal.encode.Target;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;

/** The ClickHouse table as the planner finds it. */
record TargetTable(Statements server, Target target) {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final RetryPolicy BRIEFLY = RetryPolicy.times(5);

    /** Reads the table and asks about it, over one connection. Every failure is a {@link ValidationException}. */
    static <V> V ask(Options options, Function<TargetTable, V> question) {
        try (ClickHouse server = new ClickHouse(options.endpoint(), TIMEOUT)) {
            return BRIEFLY.call(
                    Clock.MONOTONIC,
                    () -> question.apply(new TargetTable(server, Target.read(server, options.table()))),
                    ClickHouseException::mayPass);
        } catch (ConfigurationException | IllegalArgumentException e) {
            throw new ValidationException(e.getMessage());
        } catch (ClickHouseException e) {
            throw new ValidationException("The connector dayclose cannot check the table's columns. " + e.getMessage());
        }
    }

    /** Fails unless every field can go into its column. */
    RowLayout layout(SqlFormat format) {
        return new RowEncoder<>(server, target, format).layout();
    }

    /** Fails unless the table can hold such a change log. */
    ChangeLogTable changeLog(List<String> columns, List<String> primaryKey) {
        return ChangeLogTable.of(server, target, columns, primaryKey);
    }

    /** The column that decides a row's day. */
    TimeColumn time(TimeOptions options) {
        return TimeAxis.discover(server, target.local(), options).time();
    }
}
