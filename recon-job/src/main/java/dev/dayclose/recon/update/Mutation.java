package dev.dayclose.recon.update;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.RowWriter;
import dev.dayclose.recon.compare.StagedRows;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One ALTER that applies some of a repair's edits, with a command for each partition.
 *
 * @param groups rows of {@link EditsTable#groups}, all with the same action
 */
public record Mutation(EditPlan plan, TableName edits, String id, RowWriter.Step step, List<Row> groups) {
    /** Finds the mark in a mutation's text. Its group is the repair's id. */
    public static final Pattern MARK = Pattern.compile("([0-9a-f]{12}_[0-9a-f]{8})/[0-9]+/");

    /** How the mark of an undo's mutation ends. */
    public static final String OF_UNDO = "/undo/";

    /** Keeper must hold the text of a mutation, and takes a megabyte. */
    private static final int LONGEST_TEXT = 200_000;

    /** In the order in which they must run. */
    public static List<Mutation> all(EditPlan plan, TableName edits, String id, List<Row> groups) {
        List<Mutation> all = new ArrayList<>();
        for (RowWriter.Action action : RowWriter.Action.values()) {
            Map<Long, List<Row>> chunks = groups.stream()
                    .filter(group -> group.text("action").equals(action.name()))
                    .collect(groupingBy(group -> group.number("chunk"), TreeMap::new, Collectors.toList()));
            for (List<Row> chunk : chunks.values()) {
                Mutation whole = new Mutation(plan, edits, id, new RowWriter.Step(action, 0), chunk);
                int fitting = Math.max(
                        1, LONGEST_TEXT / whole.command(chunk.get(0), Set.of()).length());
                for (int from = 0; from < chunk.size(); from += fitting) {
                    all.add(new Mutation(
                            plan,
                            edits,
                            id,
                            new RowWriter.Step(action, all.size()),
                            chunk.subList(from, Math.min(chunk.size(), from + fitting))));
                }
            }
        }
        return all;
    }

    /** The text by which it is found in system.mutations. */
    public String mark() {
        return id + "/" + step.number() + (plan.isUndo() ? OF_UNDO : "/");
    }

    /** The parts that must not merge before it reaches them. */
    public Set<String> parts() {
        return groups.stream().flatMap(group -> group.texts("parts").stream()).collect(toSet());
    }

    public String sql(Set<String> missed) {
        return groups.stream()
                .map(group -> command(group, missed))
                .collect(joining(
                        ", ", "ALTER TABLE " + plan.sql().report().name().sql() + " ", ""));
    }

    private String command(Row group, Set<String> missed) {
        Report report = plan.sql().report();
        String own = "FROM %s WHERE change = %s AND action = '%s' AND chunk = %s AND partition = %s%s"
                .formatted(
                        edits.sql(),
                        Sql.literal(id),
                        step.action(),
                        group.number("chunk"),
                        Sql.literal(group.text("partition")),
                        step.action() == RowWriter.Action.CLEAR && !missed.isEmpty()
                                ? " AND keeper NOT IN " + Sql.array(missed)
                                : "");
        RowIdentity identity = new RowIdentity(report);
        String place = identity.byPlace(report.keyId(), "_part", "_part_offset");
        // A part of later blocks alone can hold a late row with the very same values.
        String values = "if(%s <= %s, %s, 0)"
                .formatted(SystemParts.minBlock("_part"), group.number("highest_block"), identity.byValues());
        String ids = "(SELECT id " + own + ")";
        String row = group.flag("all_by_values")
                ? values
                : group.flag("any_by_values") ? "if(%1$s IN %2$s, %1$s, %3$s)".formatted(place, ids, values) : place;
        // Nor may such a row pass for the original once it has merged with a part that is older, but not the
        // original's.
        String fromOwnPart = group.flag("any_by_values") && group.flag("several_parts")
                ? " AND %1$s[transform(%2$s, %3$s, arrayEnumerate(%3$s), toUInt32(0))] > %4$s"
                        .formatted(
                                array(SystemParts.maxBlock("part") + " + 1", own),
                                row,
                                array("id", own),
                                SystemParts.minBlock("_part"))
                : "";
        String onlyOnce = group.flag("any_by_values") ? " AND " + notYetPassed(group.text("partition")) : "";
        String rows = " IN PARTITION ID %s WHERE %s AND %s IN %s AND %s != ''"
                .formatted(
                        Sql.literal(group.text("partition")),
                        plan.sql()
                                .axis()
                                .between(plan.segment().from(), plan.segment().to()),
                        row,
                        ids + fromOwnPart + onlyOnce,
                        Sql.literal(mark()));
        return switch (step.action()) {
            case SET -> assignments(plan.columns(), column -> lookUp(column, row, own, group.number("edits"))) + rows;
            case CLEAR ->
                assignments(
                                plan.columns(Measure.Merging.ACCUMULATED),
                                column -> "defaultValueOfTypeName(" + Sql.literal(column.type()) + ")")
                        + rows;
            case REMOVE -> "DELETE" + rows;
        };
    }

    /**
     * Whether no earlier copy of this statement has passed over the part. A proxy may send it twice, and in between a late row can give
     * a changed row its old values back.
     */
    private String notYetPassed(String partition) {
        return """
                %s < (SELECT ifNull(minOrNull(number), %s) FROM system.mutations
                      ARRAY JOIN block_numbers.partition_id AS id, block_numbers.number AS number
                      WHERE %s AND id IN ('', %s) AND position(command, %s) > 0)""".formatted(
                        SystemParts.mutation("_part"),
                        Long.MAX_VALUE,
                        Replicas.is("table", plan.sql().report().name()),
                        Sql.literal(partition),
                        Sql.literal(mark()));
    }

    private static String assignments(List<Column> columns, Function<Column, String> value) {
        return columns.stream()
                .map(column -> column.sql() + " = " + value.apply(column))
                .collect(joining(", ", "UPDATE ", ""));
    }

    /** A subquery with one value for each edit, in the order of their ids. */
    private static String array(String value, String own) {
        return "(SELECT groupArray(dayclose_value) FROM (SELECT %s AS dayclose_value %s ORDER BY id))"
                .formatted(value, own);
    }

    /** Each subquery reads the table by itself. If the edits are dropped between two of them, the column keeps its value. */
    private String lookUp(Column column, String row, String own, long count) {

        String name = StagedRows.name(plan.sql().report(), column);
        // groupArray leaves out NULL.
        boolean nullable = Column.plain(column.type()).matches("(LowCardinality\\()?Nullable.*|Variant.*|Dynamic.*");
        String values = array(nullable ? "tuple(" + name + ")" : name, own);
        String ids = array("id", own);
        return "if(length(%1$s) = %3$s AND length(%2$s) = %3$s, CAST(%1$s[transform(%4$s, %2$s, arrayEnumerate(%2$s), toUInt32(1))]%5$s, %6$s), %7$s)"
                .formatted(values, ids, count, row, nullable ? ".1" : "", Sql.literal(column.type()), column.sql());
    }
}
