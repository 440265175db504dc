package dev.dayclose.engine.result;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Wording;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The names by which people know a report and its keys.
 *
 * @param view the view that writes the report; null if several do, or if the server hides it
 * @param keyNames the elements of the report's sorting key, and then the further ones of its partition key
 */
public record ReportLabel(TableName report, @Nullable TableName view, List<String> keyNames) implements Serializable {
    /** An inner table has a name that the server made up, so its view stands for it. */
    public TableName shown() {
        return view != null && report.table().startsWith(".inner") ? view : report;
    }

    /** The reason in words, with the shown name for the report's. */
    public String words(Reason reason) {
        return Wording.of(reason, table -> table.equals(report) ? shown() : table);
    }
}
