package dev.dayclose.recon.server;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.parts.ExpectedParts;
import dev.dayclose.engine.parts.Scope;
import java.util.List;
import java.util.Map;

/** SQL about parts: conditions on system.parts, and what a part's name says. */
public final class SystemParts {
    /** The partition that a row belongs to or, for the patch part of a lightweight update, patches. */
    public static final String PARTITION = "replaceRegexpOne(partition_id, '^patch-[0-9a-f]+-', '')";

    private SystemParts() {}

    public static String in(Scope scope) {
        return Replicas.is("table", scope.table())
                + (scope.partitions() == null ? "" : " AND " + PARTITION + " IN " + Sql.array(scope.partitions()));
    }

    /** SQL that is true on a replica whose parts are not exactly the expected ones. */
    public static String differFrom(List<ExpectedParts> expected) {
        return expected.isEmpty()
                ? "0"
                : expected.stream()
                        .map(parts ->
                                "(SELECT arrayStringConcat(arraySort(groupArray(name)), ' ') FROM system.parts WHERE active AND rows > 0 AND "
                                        + in(parts.scope()) + ") != " + Sql.literal(String.join(" ", parts.names())))
                        .collect(joining(" OR "));
    }

    /** The argument is SQL for a part's name. */
    public static String minBlock(String part) {
        return "toInt64(splitByChar('_', " + part + ")[2])";
    }

    public static String maxBlock(String part) {
        return "toInt64(splitByChar('_', " + part + ")[3])";
    }

    /** The number of the last mutation that passed over the part; 0 if none has. */
    public static String mutation(String part) {
        return "toInt64OrZero(splitByChar('_', " + part + ")[5])";
    }

    public static String withoutMutation(String part) {
        return "arrayStringConcat(arraySlice(splitByChar('_', " + part + "), 1, 4), '_')";
    }

    /** SQL for the number that is given for a row's partition, or else -1. */
    public static String byPartition(Map<String, Long> numbers) {
        return numbers.isEmpty()
                ? "-1"
                : "transform(_partition_id, %s, CAST(%s, 'Array(Int64)'), toInt64(-1))"
                        .formatted(Sql.array(numbers.keySet()), numbers.values());
    }
}
