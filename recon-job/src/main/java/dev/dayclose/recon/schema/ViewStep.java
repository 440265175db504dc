package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.sql.Sql;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A view, or one branch of it, and the table that it fills.
 *
 * @param filled the table's columns that the view gives
 */
public record ViewStep(View view, ViewQuery query, Table target, List<String> filled) implements Serializable {

    /** The block that the view would insert for the given source rows, with every column of the table. */
    String over(String rows) {
        return over(rows, Map.of());
    }

    /** @param types for the columns that are to have another type than in the table */
    String over(String rows, Map<String, String> types) {
        List<String> given = new ArrayList<>();
        List<String> all = new ArrayList<>();
        for (Column column : target.columns()) {
            String name = column.sql();
            String type = Sql.literal(types.getOrDefault(column.name(), column.type()));
            if (filled.contains(column.name())) {
                given.add("CAST(" + name + ", " + type + ") AS " + name);
                all.add(name);
            } else {
                all.add((types.containsKey(column.name())
                                        && column.defaultExpression().isEmpty()
                                ? "defaultValueOfTypeName(" + type + ")"
                                : column.defaultValue())
                        + " AS " + name);
            }
        }

        String typed = "SELECT " + String.join(", ", given) + " FROM (" + query.over(rows) + ")";
        return given.size() == all.size() ? typed : "SELECT " + String.join(", ", all) + " FROM (" + typed + ")";
    }
}
