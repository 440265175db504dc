package dev.dayclose.engine.run;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.engine.options.Selection;
import dev.dayclose.engine.port.RunHistory;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.engine.task.Plan;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a run on one detail table: joins the results, writes history, and removes the scratch tables that nobody needs. */
public record RunEnd(RunHistory history, ScratchCleanup cleanup) {
    private static final Logger LOG = LoggerFactory.getLogger(RunEnd.class);

    public TableResult conclude(Plan plan, List<HistoryEntry> worked) {
        TableResult known = plan.known();
        Map<DayResult, HistoryEntry> joined = new TreeMap<>(DayResult.ORDER);
        Stream.concat(known.results().stream().map(result -> new HistoryEntry(result, Duration.ZERO)), worked.stream())
                .forEach(entry -> joined.merge(
                        entry.result(),
                        entry,
                        (a, b) -> new HistoryEntry(
                                a.result().and(b.result()), a.took().plus(b.took()))));
        TableResult result = known.withResults(
                joined.values().stream().map(HistoryEntry::result).toList());
        try {
            if (plan.isRecorded()) {
                history.add(joined.values());
                history.end(
                        known.state().now(),
                        plan.options().selection().equals(Selection.ALL)
                                ? RunHistory.Coverage.ALL_DAYS
                                : RunHistory.Coverage.SOME_DAYS,
                        result.exitCode());
            }
            result = result.withLastSuccess(history.lastSuccess().orElse(null));
        } catch (ClickHouseException | ConfigurationException | BlockedException e) {
            // The results stand, and must reach the user even so.
            return result.withProblems(List.of("The run's history was not written: " + e.getMessage()));
        }
        try {
            if (plan.isRecorded()) {
                cleanup.run();
            }
        } catch (ClickHouseException | ConfigurationException | BlockedException e) {
            LOG.warn("Old scratch tables stay until a later run: {}", e.getMessage());
        }
        return result;
    }
}
