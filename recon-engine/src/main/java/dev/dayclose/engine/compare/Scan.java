package dev.dayclose.engine.compare;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.state.SegmentRecord;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A segment's comparison, and the versions that it was made from. It is void if rows arrived while it was made, so callers must
 * pass the gate before they act on it.
 *
 * @param staged the wanted rows, if they were kept
 * @param stored the record that it comes from, or null if it was made now
 */
public record Scan(
        Comparison comparison,
        Map<TableName, Version> detail,
        Version report,
        ReportScanner.@Nullable Staged staged,
        @Nullable SegmentRecord stored) {}
