package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.DetailTable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/**
 * Tells from a mutation's command whether it can have taken rows or values from some days of a detail table.
 *
 * @param read the columns that matter to a report
 */
record MutationEffect(EvidenceQueries server, DetailTable detail, List<Column> read) {
    /** An exact time can fall between the seconds at which a condition is tried. */
    private static final Pattern EQUALITY = Pattern.compile("(?<![<>!])=|\\bIN\\b");

    private static final Pattern WHOLE_DAYS = Pattern.compile("\\(*to(Date|YYYY\\w+|StartOf\\w+|Year|Month)\\(.*");

    /** Empty if it is certain to have spared the days. */
    Optional<Evidence.Loss> on(DetailDays days, ListedMutations.Entry mutation, BooleanSupplier isOldestDay) {
        Tokens action = mutation.action();
        Set<String> names =
                detail.table().withInputs(read.stream().map(Column::name).collect(toSet()));
        boolean deletes = action.at(0).is("DELETE") || action.at(1).value().equals("_row_exists");
        // The TTL that it applied may since have been removed, or made longer.
        boolean byEarlierTtl = action.at(1).is("TTL")
                && (detail.table().ttlRules().isEmpty()
                        || (!detail.table().hasConditionalTtl() && isOldestDay.getAsBoolean()));
        boolean rewritesColumn = action.at(1).is("COLUMN")
                && !action.at(0).is("RENAME")
                && names.contains(action.at(2).value());
        boolean matters =
                deletes || byEarlierTtl || rewritesColumn || mutation.assigned().anyMatch(names::contains);
        if (!matters) {
            return Optional.empty();
        }
        List<Tokens> conditions = mutation.conditions();
        List<Row> ofTime = conditions.stream()
                .filter(this::canBeTried)
                .flatMap(condition -> server.onAnyReplica(tried(condition, days)).stream())
                .toList();
        if (ofTime.stream().anyMatch(row -> row.number("hits") == 0)) {
            return Optional.empty();
        }
        // A retention job may make exceptions, as for a legal hold. It is then known by a cut that lies within the
        // days.
        boolean byAge = ofTime.stream().allMatch(row -> row.number("last") + 1 == row.number("hits"))
                && (ofTime.size() == conditions.size()
                        || ofTime.stream().anyMatch(row -> row.number("hits") < seconds(days)));
        return Optional.of(new Evidence.Loss(
                DriftEvidence.MUTATION.with(mutation.id(), detail.name(), mutation.created()), deletes && byAge));
    }

    /** Whether a condition on the time alone fails in every second of the days. */
    boolean neverHolds(Tokens condition, DetailDays days) {
        return !condition.sql().contains("SELECT")
                && server.onAnyReplica(tried(condition, days)).stream().anyMatch(row -> row.number("hits") == 0);
    }

    private boolean canBeTried(Tokens condition) {
        Set<String> columns = detail.table().columnsIn(condition);
        boolean ofDays = WHOLE_DAYS.matcher(condition.sql()).matches()
                || columns.stream()
                        .allMatch(name -> detail.table()
                                .column(name)
                                .orElseThrow()
                                .baseType()
                                .matches("Date(32)?"));
        return !columns.isEmpty()
                && detail.timeColumns().keySet().containsAll(columns)
                && !condition.sql().contains("SELECT")
                && (ofDays || !EQUALITY.matcher(condition.sql()).find());
    }

    private long seconds(DetailDays days) {
        return Duration.between(
                        detail.days().start(days.days().first()),
                        detail.days().end(days.days().last()))
                .toSeconds();
    }

    private Query tried(Tokens condition, DetailDays days) {
        long start = detail.days().startSecond(days.days().first());
        String ofTime = condition.substitute(detail.timeColumns());
        TimeColumn time = detail.axis().time();
        return Query.of("SELECT count() AS hits, max(number) AS last FROM numbers(%s) WHERE (%s) OR (%s)"
                .formatted(
                        seconds(days),
                        time.evaluate(ofTime, start + " + number"),
                        Tokens.of(ofTime)
                                .substitute(Map.of(time.column().name(), time.justBefore(start + " + number + 1")))));
    }
}
