package dev.dayclose.engine.close;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.options.CloseAfter;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.segment.DetailInfo;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the present {@link TableState}.
 *
 * @param details the table that the command is about, and then the others that feed its reports
 */
public record TableStateReader(List<DetailInfo> details, Ports ports) {
    private static final Logger LOG = LoggerFactory.getLogger(TableStateReader.class);

    /** A dry run changes nothing, so it takes the days of a table without write watermarks as closed once they have ended. */
    public TableState read(RunOptions options) {
        TableState state = read(options.settle(), options.closeAfter());
        if (!options.isDryRun() || state.tables().values().stream().allMatch(ClosedDays::canClose)) {
            return state;
        }
        Map<TableName, ClosedDays> tables = new HashMap<>(state.tables());
        tables.replaceAll((table, closing) -> closing.canClose()
                ? closing
                : new ClosedDays(
                        closing.days(), closing.watermarks(), Map.of(), Duration.ZERO, Duration.ZERO, closing.now()));
        return new TableState(state.table(), tables, true, state.marks(), state.shards());
    }

    public TableState read(Duration settle, CloseAfter closeAfter) {
        ShardFacts shards = ports.shards().get();
        return new TableState(
                details.get(0).name(),
                details.stream()
                        .collect(toMap(
                                DetailInfo::name,
                                detail -> closing(
                                        detail,
                                        shards,
                                        settle,
                                        detail.equals(details.get(0))
                                                ? closeAfter.named()
                                                : closeAfter.ofOther(detail.name())))),
                false,
                ports.stored().marks(),
                shards);
    }

    /** Returns once yesterday is closed in every table, or the time is up. */
    public void awaitYesterday(RunOptions options, Duration atMost) {
        if (atMost.isNegative() || atMost.isZero()) {
            return;
        }
        Set<Reason> logged = new HashSet<>();
        RetryPolicy.within(atMost).pausingAtMost(Duration.ofSeconds(30)).until(ports.clock(), () -> {
            Optional<Reason> why = read(options).tables().values().stream()
                    .flatMap(closing -> closing.whyOpen(closing.today().minusDays(1)).stream())
                    .findFirst();
            why.filter(logged::add)
                    .ifPresent(reason -> LOG.info("Waiting for yesterday to close. {}", Wording.of(reason)));
            return why.isEmpty();
        });
    }

    private ClosedDays closing(DetailInfo detail, ShardFacts shards, Duration settle, @Nullable Duration closeAfter) {
        Instant now = ports.clock().now();
        Map<LocalDate, Instant> seen = new HashMap<>(shards.of(detail.name()).writes());
        if (!settle.isZero()) {
            ports.detail()
                    .writesSince(detail.name(), now.minus(settle))
                    .forEach((day, at) -> seen.merge(day, at, BinaryOperator.maxBy(Comparator.naturalOrder())));
        }
        return new ClosedDays(detail.days(), ports.stored().watermarks(detail.name()), seen, settle, closeAfter, now);
    }
}
