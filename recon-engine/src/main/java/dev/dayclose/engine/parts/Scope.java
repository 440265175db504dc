package dev.dayclose.engine.parts;

import static java.util.stream.Collectors.groupingBy;

import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Some partitions of a table; all of them if {@code partitions} is null. */
public record Scope(TableName table, @Nullable List<String> partitions) implements Serializable {
    public static Scope whole(TableName table) {
        return new Scope(table, null);
    }

    /** One scope for each table, with the partitions of all the given ones. */
    public static List<Scope> join(Collection<Scope> scopes) {
        Map<TableName, List<Scope>> byTable =
                scopes.stream().collect(groupingBy(Scope::table, LinkedHashMap::new, Collectors.toList()));
        return byTable.entrySet().stream()
                .map(own -> own.getValue().contains(whole(own.getKey()))
                        ? whole(own.getKey())
                        : new Scope(
                                own.getKey(),
                                own.getValue().stream()
                                        .flatMap(scope -> Objects.requireNonNull(scope.partitions).stream())
                                        .distinct()
                                        .toList()))
                .toList();
    }

    public static Scope of(TableName table, String partition) {
        return new Scope(table, List.of(partition));
    }
}
