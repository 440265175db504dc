package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.result.ReportLabel;
import dev.dayclose.engine.segment.ReportInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Works out how one report is compared, from all its feeds, or every reason why it cannot be. */
final class ReportAnalysis {
    private final Discovery discovery;
    private final ReportLabel label;
    private final Discovery.OutsideInput outsideInput;
    private final Volatility volatility;
    private final Set<Reason> reasons = new LinkedHashSet<>();

    /** What one feed contributes. */
    private record Part(
            Feed feed,
            List<Measure> measures,
            boolean readsOutside,
            String defaults,
            Set<String> rowCounts,
            ReportInfo.NewVersions newVersions,
            boolean ignoresReplays) {}

    ReportAnalysis(Discovery discovery, ReportLabel label, Discovery.OutsideInput outsideInput) {
        this.discovery = discovery;
        this.label = label;
        this.outsideInput = outsideInput;
        this.volatility = discovery.volatility();
    }

    ReportModel of(List<ViewGraph.Path> paths) {
        Map<FeedReader.Resolved, View> feeds = new LinkedHashMap<>();
        for (ViewGraph.Path path : paths) {
            View first = path.views().get(0);
            inFeed(first, paths, blockers -> new FeedReader(discovery, blockers).read(path))
                    .ifPresent(branches -> branches.forEach(feed -> feeds.put(feed, first)));
        }
        if (feeds.keySet().stream()
                        .map(feed -> feed.steps().stream().map(ViewStep::view).toList())
                        .distinct()
                        .count()
                < paths.size()) {
            return new ReportModel(label, null, List.copyOf(reasons), false);
        }
        List<FeedReader.Resolved> resolved = List.copyOf(feeds.keySet());
        Table table = resolved.get(0).last().target();
        Optional<ReportEngine> engine = inFeed(
                resolved.get(0).last().view(),
                List.of(),
                blockers -> new ReportEngines(table, resolved, volatility).find());
        List<Part> parts = engine.stream()
                .flatMap(known -> feeds.entrySet().stream()
                        .flatMap(feed ->
                                inFeed(feed.getValue(), paths, blockers -> part(feed.getKey(), known, blockers))
                                        .stream()))
                .toList();
        return parts.size() < feeds.size()
                ? new ReportModel(label, null, List.copyOf(reasons), false)
                : new ReportModel(
                        label,
                        report(table, engine.orElseThrow(), parts),
                        List.copyOf(reasons),
                        parts.stream().allMatch(Part::ignoresReplays));
    }

    /** Runs a step, and notes what is in its way. Where there are several paths, that names the one that starts with this view. */
    private <T> Optional<T> inFeed(View view, List<ViewGraph.Path> paths, Function<Blockers, T> step) {
        Blockers blockers = new Blockers(view.name());
        Optional<T> result = blockers.get(() -> step.apply(blockers));
        blockers.all()
                .forEach(reason -> reasons.add(paths.size() > 1 ? SchemaLimit.FEED.with(view.name(), reason) : reason));
        return result;
    }

    private Part part(FeedReader.Resolved feed, ReportEngine engine, Blockers blockers) {
        DetailTable detail = feed.source();
        ViewStep last = feed.last();
        Table table = last.target();
        if (table.isReplicated() != detail.table().isReplicated()) {
            blockers.add(SchemaLimit.PARTLY_REPLICATED.with(table.name(), detail.name()));
        }
        blockers.check(
                () -> RowPolicies.requireNone(detail.name(), discovery.server().remembering()::query));
        blockers.check(() -> RowPolicies.requireNone(table.name(), discovery.server()::query));
        ViewRules rules = new ViewRules(feed.tree(), volatility, feed.subject());
        rules.checkClauses(blockers);
        Set<String> keys = Report.keyColumns(table, engine.furtherKeyColumns());
        Map<String, String> timeColumns = new HashMap<>();
        for (String key : keys) {
            blockers.check(() -> rules.checkKey(key));
            feed.lineage().inTermsOfTime(key).ifPresent(sql -> timeColumns.put(key, sql));
        }
        last.filled().forEach(column -> blockers.check(() -> rules.checkValue(column)));
        table.columns().stream()
                .filter(column -> column.isStored() && !last.filled().contains(column.name()))
                .forEach(column -> blockers.check(() -> rules.includeDefault(column.name())));
        List<Measure> measures = new Measures(last, engine, feed.tree(), volatility, feed.subject()).all(blockers);
        if (feed.sharesItsGroups()) {
            measures.stream()
                    .filter(measure -> measure.promise() == Measure.Promise.NONE && !measure.isState())
                    .filter(measure ->
                            !feed.tree().output(measure.name()).aggregates().isEmpty())
                    .forEach(measure ->
                            blockers.add(SchemaLimit.SPANS_BRANCHES.with(feed.subject(), Sql.display(measure.name()))));
        }
        Optional<String> outside = rules.outsideInput();
        if (outside.isPresent() && outsideInput == Discovery.OutsideInput.HOLD) {
            blockers.add(SchemaLimit.OUTSIDE_INPUT.with(feed.subject(), outside.get()));
        }
        boolean ignoresReplays = !(engine instanceof ReportEngine.Copy)
                && measures.stream()
                        .allMatch(measure -> measure.replay() == Measure.Replay.NO_EFFECT
                                || measure.merging() == Measure.Merging.ABSORBED)
                && last.filled().stream()
                        .flatMap(column -> feed.tree().output(column).aggregates().stream())
                        .map(call -> Aggregate.named(call.function()))
                        .allMatch(
                                aggregate -> aggregate.replay() == Measure.Replay.NO_EFFECT || aggregate.picksAnyRow());
        return new Part(
                new Feed(detail, feed.steps(), timeColumns),
                measures,
                outside.isPresent(),
                new DetailDefaults(discovery.server(), detail.table(), volatility).behind(rules.detailColumns()),
                rowCounts(measures, feed.tree()),
                newVersions(detail, rules, keys),
                ignoresReplays);
    }

    private Report report(Table table, ReportEngine engine, List<Part> parts) {
        Map<String, Measure> byColumn = new LinkedHashMap<>();
        parts.forEach(part -> part.measures.forEach(measure -> byColumn.merge(measure.name(), measure, Measure::and)));
        List<Measure> measures = new ArrayList<>(byColumn.values());
        boolean copy = engine instanceof ReportEngine.Copy;
        if (copy) {
            measures.add(0, Measure.ROWS);
        } else if (engine instanceof ReportEngine.Replacing replacing) {
            measures.add(0, newestRow(replacing, measures));
        }
        List<Feed> feeds = parts.stream().map(Part::feed).toList();
        String rowCount = copy
                ? Measure.ROWS.name()
                : measures.stream()
                        .map(Measure::name)
                        .filter(name -> parts.stream().allMatch(part -> part.rowCounts.contains(name)))
                        .findFirst()
                        .orElse(null);
        return new Report(
                table,
                label.shown(),
                engine,
                feeds,
                measures,
                parts.stream().anyMatch(Part::readsOutside),
                viewDigest(feeds),
                parts.stream().map(Part::defaults).collect(joining()),
                rowCount,
                copy
                        || parts.stream()
                                .allMatch(part -> part.measures.stream()
                                        .anyMatch(measure -> measure.replay() == Measure.Replay.CHANGES
                                                && Objects.requireNonNull(byColumn.get(measure.name()))
                                                        .isCompared())),
                parts.stream()
                        .map(Part::newVersions)
                        .max(Comparator.naturalOrder())
                        .orElseThrow());
    }

    /** Its value is the version, whether the row is alive, and the text of the columns that are compared. */
    private static Measure newestRow(ReportEngine.Replacing engine, List<Measure> columns) {
        String values = columns.stream()
                .filter(measure -> measure.promise() == Measure.Promise.IN_ROW)
                .map(Measure::value)
                .collect(joining(", "));
        return Measure.of(
                new Column(
                        "row",
                        "String",
                        "ALIAS",
                        "(%s, %s, toString(tuple(%s)))"
                                .formatted(
                                        engine.version() == null ? "0" : Sql.identifier(engine.version()),
                                        engine.deleteMark() == null
                                                ? "1"
                                                : "NOT " + Sql.identifier(engine.deleteMark()),
                                        values.isEmpty() ? "0" : values)),
                Measure.Promise.NEWEST_ROW,
                Measure.Replay.NO_EFFECT);
    }

    /** The exact sums that every row adds to, and that read no column of the row. */
    private static Set<String> rowCounts(List<Measure> measures, QueryTree tree) {
        return measures.stream()
                .filter(measure ->
                        measure.promise() == Measure.Promise.SUM && measure.replay() == Measure.Replay.CHANGES)
                .map(Measure::name)
                .filter(name -> tree.output(name).inputs().stream()
                        .noneMatch(node -> node.source()
                                .filter(source -> !source.is("QUERY"))
                                .isPresent()))
                .collect(toSet());
    }

    /** All versions of a row agree in the columns that are elements of the sorting key, and in nothing else. */
    private static ReportInfo.NewVersions newVersions(DetailTable detail, ViewRules rules, Set<String> keys) {
        if (!detail.folds()) {
            return ReportInfo.NewVersions.IMPOSSIBLE;
        }
        Set<String> fixed = new HashSet<>(detail.table().sortingColumns());
        boolean timeIsFixed = fixed.contains(detail.axis().time().column().name());
        if (timeIsFixed) {
            fixed.addAll(detail.timeColumns().keySet());
        }
        if (detail.deleteMark().isPresent()
                || !detail.daysAreIndependent()
                || !fixed.containsAll(rules.filterColumns())) {
            return ReportInfo.NewVersions.CAN_REMOVE;
        }
        return keys.stream().allMatch(key -> fixed.containsAll(rules.columnsBehind(key)))
                ? ReportInfo.NewVersions.KEEP_THEIR_KEY
                : timeIsFixed ? ReportInfo.NewVersions.KEEP_THEIR_TIME : ReportInfo.NewVersions.KEEP_THEIR_DAY;
    }

    /** A view means something else once an ALIAS column or a function that it uses does. Days are verified under this digest, so its form must stay. */
    private String viewDigest(List<Feed> feeds) {
        return feeds.stream()
                .map(feed -> {
                    String text = new ReadColumns(feed.source())
                            .withAliases(feed.steps().stream()
                                    .map(step -> step.view().select())
                                    .collect(joining("\n")));
                    return Fingerprint.digest(text + volatility.userFunctionsIn(Tokens.of(text)))
                            + feed.source()
                                    .folding()
                                    .rowId()
                                    .map(id -> "/row id " + id.definition())
                                    .orElse("");
                })
                .distinct()
                .sorted()
                .collect(joining(" "));
    }
}
