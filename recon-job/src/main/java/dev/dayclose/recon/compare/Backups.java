package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.util.List;

/**
 * The backup of an update: the stored rows of the keys that it changes, and a marker for each key that it adds. Each row also says
 * where it lay, which is what the edits are worked out from.
 */
public record Backups(ReportSql sql) {
    /** The column list of such a table. */
    public String columns() {
        return sql.report().storedColumns().stream()
                        .map(column -> column.sql() + " " + column.type() + ", ")
                        .collect(joining())
                + "dayclose_added UInt8, dayclose_key FixedString(16), dayclose_part String, dayclose_offset UInt64, dayclose_values UInt64";
    }

    /** A FROM clause with the old rows of these segments. It ends in a WHERE condition. */
    public String oldRows(RepairRecord.Backup backup, List<Segment> segments) {
        return backup.content() == RepairRecord.Backup.Content.KEYS
                ? backup.table().sql() + " WHERE NOT dayclose_added"
                : sql.rowsIn(backup.table(), segments);
    }

    /** A condition for the report's rows that the backup stands for. */
    public String covers(RepairRecord.Backup backup) {
        return backup.content() == RepairRecord.Backup.Content.KEYS
                ? sql.report().keyId() + " IN (SELECT dayclose_key FROM "
                        + backup.table().sql() + ")"
                : "1";
    }
}
