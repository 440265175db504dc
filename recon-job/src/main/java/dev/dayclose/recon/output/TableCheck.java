package dev.dayclose.recon.output;

import dev.dayclose.core.check.Finding;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.ReportLabel;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code check} has to say about one detail table.
 *
 * @param findings those of the guard's start-up checks
 * @param notes what a run would still need, although the schema is fine
 * @param failureCode the exit code if the table could not be checked, which the one note then explains; else 0
 */
public record TableCheck(
        TableName table, List<Finding> findings, List<ReportCheck> reports, List<String> notes, int failureCode) {
    /**
     * What a run would do with one report.
     *
     * @param columns how each column outside the key is compared
     * @param repair how drift would be repaired; null if the report's blockers leave that open
     * @param blockers every reason for which a run would hold the report, each with its fix
     */
    public record ReportCheck(
            ReportLabel label,
            Map<String, String> columns,
            @Nullable String repair,
            List<Reason> blockers) {}

    public long failing() {
        return findings.stream().filter(Finding::fails).count();
    }

    public long blocked() {
        return reports.stream().filter(report -> !report.blockers.isEmpty()).count();
    }

    public int exitCode() {
        return Math.max(failureCode, failing() + blocked() > 0 ? 1 : 0);
    }
}
