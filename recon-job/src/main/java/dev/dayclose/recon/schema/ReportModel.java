package dev.dayclose.recon.schema;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.result.ReportLabel;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What discovery learned of one report.
 *
 * @param understood as much of it as could be read; with blockers, it only serves to find further ones
 * @param blockers every reason why it cannot be compared
 * @param ignoresReplays whether no replay can change what a reader gets from it
 */
public record ReportModel(ReportLabel label, @Nullable Report understood, List<Reason> blockers, boolean ignoresReplays)
        implements Serializable {
    public TableName name() {
        return label.report();
    }

    /** Empty if it cannot be compared. */
    public Optional<Report> report() {
        return Optional.ofNullable(understood).filter(any -> blockers.isEmpty());
    }

    /** Whether it needs no comparison, given that these reasons prevent one. */
    public boolean isUnaffectedDespite(List<Reason> reasons) {
        return ignoresReplays && reasons.stream().allMatch(ReportModel::isOnlyAboutDays);
    }

    private static boolean isOnlyAboutDays(Serializable reason) {
        return reason instanceof Reason.Stated stated
                && (stated.kind() == SchemaLimit.KEY_FROM_AGGREGATE
                        || stated.kind() == SchemaLimit.NO_TIME_KEY
                        || (stated.kind() == SchemaLimit.FEED
                                && isOnlyAboutDays(stated.facts().get(1))));
    }
}
