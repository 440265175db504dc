package dev.dayclose.recon.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.recon.server.ServerTime;
import java.util.List;
import java.util.Map;

/** Stores which days each part of a detail table has rows of. It is only a cache: one row for each detail table. */
public record PartDaysStore(StateTables tables, ServerTime clock) {
    static final StateTable TABLE = new StateTable("dayclose_parts", 1, """
            detail String,
            day_expression String,
            body String,
            version UInt64""", "ORDER BY detail");

    /** Epoch days by the checksum of a part. Empty if the stored days were computed by another expression. */
    public Map<String, List<Long>> read(String dayExpression) {
        return StateTables.newest(tables.read(TABLE, "day_expression, body, version", "ORDER BY version DESC LIMIT 1"))
                .stream()
                .filter(row -> row.text("day_expression").equals(dayExpression))
                .findFirst()
                .map(row -> tables.parse(
                        TABLE,
                        row.text("body"),
                        body -> Json.map(body, "days", part -> part, days -> Json.list(days, JsonNode::asLong))))
                .orElse(Map.of());
    }

    public void write(String dayExpression, Map<String, List<Long>> days) {
        tables.write(
                TABLE,
                Json.object()
                        .put("day_expression", dayExpression)
                        .put("body", Json.text(Map.of("days", days)))
                        .put("version", clock.version()));
    }
}
