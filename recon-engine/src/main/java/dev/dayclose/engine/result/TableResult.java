package dev.dayclose.engine.result;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code run} or {@code status} has to say about one detail table.
 *
 * @param results by report and day; for {@code status}, the latest that history holds
 * @param problems what is wrong with the table as a whole; each means exit code 1
 * @param lastSuccess when a run over all days last ended with exit code 0, this one included
 * @param incidents for {@code status}: the cases in which an exactly-once sink may have written rows twice, newest first
 * @param labels the names under which the reports are shown
 * @param failureCode the exit code if the command could not work on this table at all; else 0
 */
public record TableResult(
        TableDays state,
        List<DayResult> results,
        List<String> problems,
        @Nullable Instant lastSuccess,
        List<Incident> incidents,
        Map<TableName, ReportLabel> labels,
        int failureCode)
        implements Serializable {
    /** For a table whose days and pipelines are unknown. */
    public static TableResult withoutDays(
            TableName detail,
            ZoneId zone,
            Instant now,
            List<DayResult> results,
            List<String> problems,
            int failureCode) {
        TableDays unknown = new TableDays(detail, zone, now, List.of(), List.of(), false);
        return new TableResult(unknown, results, problems, null, List.of(), Map.of(), failureCode);
    }

    public TableName detail() {
        return state.detail();
    }

    public ZoneId zone() {
        return state.zone();
    }

    public static int worstExitCode(List<TableResult> tables) {
        return tables.stream().mapToInt(TableResult::exitCode).max().orElse(0);
    }

    public int exitCode() {
        return Math.max(
                Math.max(failureCode, problems.isEmpty() ? 0 : 1),
                results.stream().mapToInt(DayResult::exitCode).max().orElse(0));
    }

    public ReportLabel label(TableName report) {
        return labels.getOrDefault(report, new ReportLabel(report, null, List.of()));
    }

    public TableResult withResults(List<DayResult> all) {
        return new TableResult(state, all, problems, lastSuccess, incidents, labels, failureCode);
    }

    public TableResult withProblems(List<String> further) {
        List<String> all =
                Stream.concat(problems.stream(), further.stream()).distinct().toList();
        return new TableResult(state, results, all, lastSuccess, incidents, labels, failureCode);
    }

    public TableResult withLastSuccess(@Nullable Instant success) {
        return new TableResult(state, results, problems, success, incidents, labels, failureCode);
    }

    /** With what is the same for all shards. */
    public TableResult withLabels(Map<TableName, ReportLabel> names, List<Incident> stored) {
        return new TableResult(state, results, problems, lastSuccess, stored, names, failureCode);
    }
}
