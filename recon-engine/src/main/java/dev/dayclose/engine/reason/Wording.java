package dev.dayclose.engine.reason;

import dev.dayclose.core.sql.TableName;
import java.util.function.UnaryOperator;

/** Turns a reason into words. */
public final class Wording {
    private Wording() {}

    public static String of(Reason reason) {
        return of(reason, table -> table);
    }

    /** {@code shown} gives the name by which people know a table. */
    public static String of(Reason reason, UnaryOperator<TableName> shown) {
        if (reason instanceof Reason.Stated stated) {
            return stated.kind()
                    .sentence()
                    .formatted(stated.facts().stream()
                            .map(fact -> fact instanceof Reason inner
                                    ? of(inner, shown)
                                    : fact instanceof TableName table ? shown.apply(table) : fact)
                            .toArray());
        }
        if (reason instanceof Reason.Both both) {
            return of(both.first(), shown) + " " + of(both.second(), shown);
        }
        if (reason instanceof Reason.OnShard onShard) {
            return "Shard " + onShard.shard() + ": " + of(onShard.reason(), shown);
        }
        return ((Reason.Quoted) reason).text();
    }
}
