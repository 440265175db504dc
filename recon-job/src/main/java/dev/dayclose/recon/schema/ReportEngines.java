package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tells a report's {@link ReportEngine} from its table and from what its feeds compute. */
record ReportEngines(Table table, List<FeedReader.Resolved> feeds, Volatility volatility) {
    /** Fails with {@link BlockedException} if it is none that Dayclose knows. */
    ReportEngine find() {
        return switch (table.family()) {
            case "SummingMergeTree" -> new ReportEngine.Summing();
            case "AggregatingMergeTree" -> new ReportEngine.Aggregating();
            case "ReplacingMergeTree" -> replacing();
            case "MergeTree" -> plain();
            default ->
                throw new BlockedException(SchemaLimit.REPORT_ENGINE, table.name(), table.engine(), table.name());
        };
    }

    /** The newest of the blocks' maxima is the maximum of all rows. Any other aggregate as the version depends on the blocks. */
    private ReportEngine replacing() {
        List<String> arguments = EngineClause.argumentList(table).stream()
                .map(argument -> Tokens.of(argument).at(0).value())
                .toList();
        return new ReportEngine.Replacing(
                arguments.stream()
                        .findFirst()
                        .filter(version -> isRepeatable(version)
                                && aggregates(version)
                                        .allMatch(call -> call.function().equals("max")))
                        .orElse(null),
                arguments.stream().skip(1).findFirst().orElse(null));
    }

    private ReportEngine plain() {
        // A default follows from the compared columns, unless a view fills an EPHEMERAL column that it may read.
        boolean withDefaults = table.columns().stream().anyMatch(column -> !column.isStored() && isFilled(column));
        List<String> filled = table.storedColumns().stream()
                .filter(column -> isFilled(column)
                        || (withDefaults && !column.defaultExpression().isEmpty()))
                .map(Column::name)
                .filter(this::isRepeatable)
                .toList();
        long grouped = feeds.stream().filter(feed -> feed.tree().isGrouped()).count();
        if (grouped == 0) {
            return new ReportEngine.Copy(filled);
        }
        if (grouped < feeds.size()) {
            throw new BlockedException(
                    SchemaLimit.UNSUPPORTED_FEATURE,
                    table.name(),
                    "both grouped and ungrouped views into a plain MergeTree");
        }
        Map<String, String> functions = new HashMap<>();
        for (String name : filled) {
            boolean ratio = feeds.stream()
                    .anyMatch(feed -> BlockDependence.isRatio(feed.tree().output(name)));
            Set<String> mergers = aggregates(name)
                    .map(call ->
                            ratio ? "" : Aggregate.named(call.function()).kind().merger())
                    .collect(toSet());
            mergers.stream()
                    .filter(merger -> mergers.size() == 1 && merger.matches("sum|min|max"))
                    .forEach(merger -> functions.put(name, merger));
        }
        return new ReportEngine.PartialSums(
                filled.stream()
                        .filter(name -> aggregates(name).findAny().isEmpty())
                        .toList(),
                functions);
    }

    private boolean isFilled(Column column) {
        return feeds.stream().anyMatch(feed -> feed.last().filled().contains(column.name()));
    }

    private Stream<QueryTree> aggregates(String column) {
        return feeds.stream().flatMap(feed -> feed.tree().output(column).aggregates().stream());
    }

    private boolean isRepeatable(String column) {
        return volatility
                .firstUnrepeatable(feeds.stream()
                        .flatMap(feed -> feed.tree().output(column).inputs().stream())
                        .map(QueryTree::function))
                .isEmpty();
    }
}
