package dev.dayclose.recon.command;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.TableResult;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Why a command could not work on one table. */
public record Failure(TableName table, String message, int exitCode) {
    public static final int NEEDS_A_PERSON = 1;
    public static final int USAGE = 2;
    public static final int ERROR = 3;

    private static final Logger LOG = LoggerFactory.getLogger(Failure.class);

    /** What an exception in the work on one table does to the command. */
    public enum Policy {
        /** It ends the command. */
        THROW,
        /** It becomes that table's result, and the other tables go on. */
        RECORD;

        public <T> T attempt(TableName table, Supplier<T> work, Function<Failure, T> failed) {
            try {
                return work.get();
            } catch (RuntimeException e) {
                if (this == THROW || e instanceof CancellationException) {
                    throw e;
                }
                LOG.debug("The work on {} failed.", table, e);
                return failed.apply(new Failure(table, Objects.toString(e.getMessage(), e.toString()), exitCodeOf(e)));
            }
        }
    }

    public static int exitCodeOf(Exception e) {
        if (e instanceof ClickHouseException refusal) {
            boolean configuration = refusal.code() == ClickHouseException.ACCESS_DENIED
                    || refusal.code() == ClickHouseException.UNKNOWN_DATABASE;
            return configuration ? USAGE : ERROR;
        }
        return e instanceof ConfigurationException ? USAGE : e instanceof BlockedException ? NEEDS_A_PERSON : ERROR;
    }

    public String sentence() {
        return table + ": " + message;
    }

    /** The table's zone is unknown, and the server may be out of reach. */
    public TableResult asResult() {
        return TableResult.withoutDays(
                table, ZoneId.of("UTC"), Instant.now(), List.of(), List.of(sentence()), exitCode);
    }
}
