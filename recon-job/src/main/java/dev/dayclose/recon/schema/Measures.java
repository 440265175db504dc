package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.recon.schema.Measure.Promise;
import dev.dayclose.recon.schema.Measure.Replay;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Works out how each column of a report is compared, from how the engine merges it and how the views compute it. Fails
 * with {@link BlockedException} for a column whose values the engine loses.
 */
final class Measures {
    private final ViewStep step;
    private final ReportEngine engine;
    private final Table table;
    private final QueryTree tree;
    private final Volatility volatility;
    private final String view;
    private final boolean summing;

    /**
     * How the engine merges a column.
     *
     * @param function as in {@link Measure}, like the other components
     */
    private record Merge(Aggregate aggregate, Promise promise, String function, String parameters, String valueType) {}

    /** The view is named as a message should begin. */
    Measures(ViewStep step, ReportEngine engine, QueryTree tree, Volatility volatility, String view) {
        this.step = step;
        this.engine = engine;
        this.table = step.target();
        this.tree = tree;
        this.volatility = volatility;
        this.view = view;
        this.summing = engine instanceof ReportEngine.Summing;
    }

    /** A column that cannot be measured is left out, and becomes a blocker. */
    List<Measure> all(Blockers blockers) {
        if (summing && table.engineClause().isEmpty()) {
            throw new BlockedException(
                    SchemaLimit.HIDDEN_SUMS, table.name(), table.name().toString());
        }
        Set<String> keys = Report.keyColumns(table, engine.furtherKeyColumns());
        return table.columns().stream()
                .filter(column -> column.isStored() && !keys.contains(column.name()))
                .filter(column -> !mapKeys(column).contains(column.name()))
                .flatMap(column ->
                        blockers
                                .get(() -> step.filled().contains(column.name()) ? filled(column) : unfilled(column))
                                .stream())
                .toList();
    }

    private Measure filled(Column column) {
        QueryTree value = tree.output(column.name());
        if (volatility
                .firstUnrepeatable(value.inputs().stream().map(QueryTree::function))
                .isPresent()) {
            return uncompared(column, Promise.NONE, Replay.NO_EFFECT);
        }
        if (engine instanceof ReportEngine.Replacing) {
            return replaced(column, value);
        }
        return merge(column).map(merge -> merged(column, merge, value)).orElseGet(() -> plain(column, value));
    }

    /** Of the blocks' aggregates, the engine keeps that of whichever block has the newest row. */
    private Measure replaced(Column column, QueryTree value) {
        value.aggregates().stream()
                .filter(call -> Aggregate.named(call.function()).needsAllBlocks())
                .findFirst()
                .ifPresent(call -> {
                    throw new BlockedException(
                            SchemaLimit.SUM_IS_REPLACED, Sql.display(column.name()), table.name(), call.function());
                });
        return Measure.of(column, value.aggregates().isEmpty() ? Promise.IN_ROW : Promise.NONE, Replay.NO_EFFECT);
    }

    /** It is not compared, but a repair must know how it merges. */
    private Measure uncompared(Column column, Promise promise, Replay replay) {
        return merge(column)
                .map(merge -> new Measure(
                        column,
                        promise,
                        merge.function,
                        merge.parameters,
                        merge.valueType,
                        replay,
                        Rounding.NONE,
                        mapKeys(column)))
                .orElse(Measure.of(column, promise, replay));
    }

    private Measure merged(Column column, Merge merge, QueryTree value) {
        BlockDependence blocks = new BlockDependence(view, column.name());
        boolean keysAreStable = mapKeys(column).stream()
                .map(tree::output)
                .allMatch(key -> key.aggregates().isEmpty()
                        || blocks.of(merge.aggregate, key).isPresent());
        Optional<Rounding> rounding =
                merge.promise == Promise.NONE || !keysAreStable ? Optional.empty() : blocks.of(merge.aggregate, value);
        Replay replay = merge.aggregate.replay();
        boolean additive = merge.promise == Promise.SUM || merge.promise == Promise.FLOAT_SUM;
        if (rounding.isEmpty() || (!rounding.get().isNone() && !additive)) {
            boolean immune = replay == Replay.NO_EFFECT && ignoresReplays(value);
            return uncompared(column, Promise.NONE, immune ? Replay.NO_EFFECT : Replay.MAY_CHANGE);
        }

        return new Measure(
                column,
                merge.promise,
                merge.function,
                merge.parameters,
                merge.valueType,
                replay == Replay.CHANGES && skipsRows(value, additive) ? Replay.MAY_CHANGE : replay,
                rounding.get(),
                mapKeys(column));
    }

    /** Whether some rows add nothing: by a condition, by being NULL, or as a constant 0 or the zeros of a summed flag. */
    private static boolean skipsRows(QueryTree value, boolean additive) {
        return BlockDependence.isNothing(value)
                || value.inputs().stream().anyMatch(node -> {
                    boolean ofRow =
                            node.source().filter(source -> source.is("TABLE")).isPresent()
                                    || (node.is("FUNCTION") && !node.isAggregate() && !BlockDependence.isCast(node));
                    return node.function().matches("if|multiIf|caseWithExpression|arrayFilter")
                            || (node.isAggregate()
                                    && Aggregate.named(node.function()).replay() != Replay.CHANGES)
                            || (ofRow
                                    && (node.type().contains("Nullable(")
                                            || (additive
                                                    && Column.unwrap(node.type())
                                                            .matches("UInt8|Bool"))));
                });
    }

    private static boolean ignoresReplays(QueryTree value) {
        return value.aggregates().stream()
                .allMatch(call -> Aggregate.named(call.function()).replay() == Replay.NO_EFFECT);
    }

    /** Of a plain column, a merge keeps the value of any one row. */
    private Measure plain(Column column, QueryTree value) {
        if (value.aggregates().isEmpty()) {
            return Measure.of(column, Promise.DIMENSION, Replay.NO_EFFECT);
        }
        if (engine instanceof ReportEngine.PartialSums) {
            return combinedByReaders(column, value);
        }
        for (QueryTree call : value.aggregates()) {
            Aggregate aggregate = Aggregate.named(call.function());
            // A SummingMergeTree is commonly given a sample value, such as max(name), beside its sums.
            boolean sample = summing && aggregate.base().matches("min|max|argMin|argMax");
            if (!aggregate.picksAnyRow() && !sample) {
                String name = Sql.display(column.name());
                throw new BlockedException(
                        isLeftOutByEngine(column)
                                ? SchemaLimit.COLUMN_NOT_LISTED.with(name, table.name(), call.function())
                                : SchemaLimit.COLUMN_NOT_MERGED.with(
                                        name, table.name(), column.type(), call.function()));
            }
        }
        return Measure.of(column, Promise.NONE, Replay.NO_EFFECT);
    }

    /** A repair puts what readers add up into one row of a key, and anything else into each. So it must be clear which this is. */
    private Measure combinedByReaders(Column column, QueryTree value) {
        List<Aggregate> aggregates = value.aggregates().stream()
                .map(call -> Aggregate.named(call.function()))
                .toList();
        if (BlockDependence.isRatio(value) || aggregates.stream().noneMatch(Aggregate::accumulatesOverBlocks)) {
            return Measure.of(column, Promise.NONE, ignoresReplays(value) ? Replay.NO_EFFECT : Replay.MAY_CHANGE);
        }
        if (aggregates.stream().anyMatch(Aggregate::isSum) && !BlockDependence.holdsOnlySums(value)) {
            throw new BlockedException(SchemaLimit.HIDDEN_PARTIAL_SUM, Sql.display(column.name()), table.name());
        }
        return Measure.of(column, Promise.NONE, Replay.CHANGES);
    }

    private Measure unfilled(Column column) {
        QueryTree value = tree.output(column.name());
        Optional<Merge> merge = merge(column);
        boolean constant = table.columnsIn(column.defaultExpression()).isEmpty()
                && volatility.firstIn(column.defaultExpression()).isEmpty();
        boolean added = merge.filter(each -> each.aggregate.isSum()).isPresent()
                && !column.defaultExpression().matches("[0.]*");
        if (!added) {
            return uncompared(column, constant ? Promise.UNFILLED : Promise.NONE, Replay.NO_EFFECT);
        }
        // Under a GROUP BY, how often the default is added depends on the blocks.
        return constant && !tree.isGrouped()
                ? merged(column, merge.get(), value)
                : uncompared(column, Promise.NONE, Replay.MAY_CHANGE);
    }

    /** Empty for a column of which the engine keeps any one value. */
    private Optional<Merge> merge(Column column) {
        Tokens type = Tokens.of(column.type());
        boolean state = type.at(0).is("AggregateFunction");
        if (!mapKeys(column).isEmpty()) {
            Aggregate sumMap = Aggregate.named("sumMapWithOverflow");
            return Optional.of(
                    new Merge(sumMap, sumMap.promise("", column.type()), sumMap.base(), "", element(column.type())));
        }
        if (isLeftOutByEngine(column)
                || engine instanceof ReportEngine.Replacing
                || engine instanceof ReportEngine.Copy) {
            return Optional.empty();
        }
        if (!state && !type.at(0).is("SimpleAggregateFunction")) {
            String function = engine instanceof ReportEngine.PartialSums sums
                    ? sums.functions().get(column.name())
                    : summing ? "sum" : null;
            if (function == null || function.equals("sum")) {
                return Optional.of(sum(column.baseType(), "sum"))
                        .filter(any -> function != null && column.baseType().matches(Measure.NUMBER));
            }
            return Optional.of(new Merge(Aggregate.named(function), Promise.EXACT, function, "", column.baseType()));
        }
        // Some states carry a serialization version before the function's name.
        List<Tokens> arguments = type.inside(1).split().stream()
                .filter(part -> part.at(0).isName())
                .toList();
        String name = arguments.get(0).at(0).value();
        String parameters = arguments.get(0).from(1).sql();
        String input = arguments.size() > 1 ? Column.unwrap(arguments.get(1).sql()) : "UInt64";
        if (!state && name.matches("sum(WithOverflow)?")) {
            return Optional.of(sum(input, name));
        }
        Aggregate aggregate = Aggregate.named(name);
        String element = name.startsWith("count") ? "UInt64" : element(input);
        return Optional.of(new Merge(
                aggregate,
                aggregate.promise(parameters, type.from(3).sql()),
                state ? name + "Merge" : name,
                parameters,
                element.replace("Float32", "Float64")));
    }

    /** A sum of 64 bits or more wraps around for its reader as it does in a merge, and so does one that is declared to. */
    private static Merge sum(String type, String declared) {
        Aggregate sum = Aggregate.named("sum");
        return new Merge(
                sum,
                sum.promise("", type),
                type.matches("(Float|Decimal).*")
                        ? "sum"
                        : type.matches("U?Int(8|16|32)") ? declared : "sumWithOverflow",
                "",
                type);
    }

    private static String element(String type) {
        return type.replaceFirst("^Array\\((.*)\\)$", "$1");
    }

    /** A SummingMergeTree that lists columns merges only those, whatever the types of the others. */
    private boolean isLeftOutByEngine(Column column) {
        Set<String> listed = table.columnsIn(EngineClause.arguments(table));
        return summing && !listed.isEmpty() && !listed.contains(column.name());
    }

    /**
     * The key columns of the map that this column belongs to. A SummingMergeTree merges a Nested column whose name ends in
     * Map by its first column and by those whose names end in ID, Key or Type, and adds up the others.
     */
    private List<String> mapKeys(Column column) {
        String prefix = column.name().substring(0, column.name().indexOf('.') + 1);
        List<Column> members = table.columns().stream()
                .filter(each -> each.name().startsWith(prefix) && each.type().startsWith("Array("))
                .toList();
        List<Column> keys = members.stream()
                .filter(each -> each.equals(members.get(0)) || each.name().matches(".*(ID|Key|Type)"))
                .toList();
        boolean merged = summing
                && prefix.endsWith("Map.")
                && members.contains(column)
                && keys.size() < members.size()
                && members.stream()
                        .allMatch(each -> element(each.type())
                                .matches(
                                        keys.contains(each)
                                                ? "(?!Float|Decimal|Nullable|Array|Tuple|Map).*"
                                                : Measure.NUMBER));
        return merged ? keys.stream().map(Column::name).toList() : List.of();
    }
}
