package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.ReportLayout;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The reports of the detail table. */
public interface ReportCatalog {
    /** What the schema allows for one report. */
    sealed interface Entry {
        record LaidOut(ReportLayout layout) implements Entry {}

        /** Its rows cannot be told by day, but no replay changes what a reader gets from them. */
        record Unaffected(Reason reason) implements Entry {}

        /** Its truth cannot be computed day by day. */
        record Unsupported(Reason reason) implements Entry {}
    }

    /** The table that the command is about, and then the others that feed its reports. */
    List<DetailInfo> details();

    /** Each report comes after those that feed it. */
    List<TableName> reports();

    /**
     * Lays out the given days and the report's stored partitions.
     *
     * @param daysWithRows of each detail table
     */
    Entry layOut(
            TableName report,
            Map<TableName, ? extends Set<LocalDate>> daysWithRows,
            Set<LocalDate> furtherDays,
            Set<String> partitions,
            LocalDate today);
}
