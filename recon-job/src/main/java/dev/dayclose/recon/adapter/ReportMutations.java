package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.RowWriter;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import dev.dayclose.recon.update.Mutation;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Watches and kills the mutations that repairs have started, on every replica. */
final class ReportMutations {
    /** A replica that waits for another's part, or whose merge was cancelled, tries again by itself. */
    private static final Pattern PASSING =
            Pattern.compile("(?s)Code: (%s)\\..*".formatted("40|209|210|221|225|234|235|236|242|384|389|999|1000"));

    private final JobClient session;
    private final Replicas replicas;
    private final Set<String> killed = new HashSet<>();

    ReportMutations(JobClient session, Replicas replicas) {
        this.session = session;
        this.replicas = replicas;
    }

    RowWriter.Progress progress(TableName report, Mutation mutation) {
        Map<String, List<Row>> answers =
                replicas.askAllWritable(state(report, "position(command, " + Sql.literal(mutation.mark()) + ") > 0"));
        List<Row> listed = mutations(answers).toList();
        if (listed.isEmpty()) {
            return new RowWriter.Progress.Absent();
        }
        Optional<String> failure = listed.stream()
                .filter(row -> !row.flag("done"))
                .map(row -> row.text("error"))
                .filter(error -> !error.isEmpty() && !PASSING.matcher(error).matches())
                .findFirst();
        if (failure.isPresent()) {
            return new RowWriter.Progress.Failed(failure.get()
                    .lines()
                    .findFirst()
                    .orElse("")
                    .replaceFirst("(?s): (while executing|In scope|While processing).*", ""));
        }
        long without = answers.values().stream()
                .filter(rows -> rows.stream().allMatch(row -> row.text("id").isEmpty()))
                .count();
        if (without == 0 && listed.stream().allMatch(row -> row.flag("done"))) {
            return new RowWriter.Progress.Done(missed(report, mutation));
        }
        return new RowWriter.Progress.Pending(
                listed.stream().mapToLong(row -> row.number("parts")).sum() + without * Integer.MAX_VALUE,
                answers.values().stream()
                        .flatMap(List::stream)
                        .anyMatch(row -> row.text("id").isEmpty()));
    }

    /** A part that a mutation has passed is listed under its old name and the mutation's number, for some minutes even after a merge. */
    private Set<String> missed(TableName report, Mutation mutation) {
        Set<String> missed = new HashSet<>(mutation.parts());
        if (!missed.isEmpty()) {
            replicas
                    .askAll(Query.of("""
                    SELECT DISTINCT base FROM (SELECT %s AS base, partition_id, data_version FROM system.parts WHERE %s AND base IN %s) AS parts
                    CROSS JOIN (SELECT minMap(block_numbers.partition_id, block_numbers.number) AS first FROM system.mutations WHERE %2$s AND position(command, %s) > 0) AS own
                    WHERE arrayExists((id, number) -> (id = '' OR id = partition_id) AND data_version >= number, first.1, first.2)""".formatted(
                                    SystemParts.withoutMutation("name"),
                                    Replicas.is("table", report),
                                    Sql.array(missed),
                                    Sql.literal(mutation.mark()))))
                    .values()
                    .stream()
                    .flatMap(List::stream)
                    .forEach(row -> missed.remove(row.text("base")));
        }
        return missed;
    }

    /** A replicated table takes a killed mutation from all its replicas. */
    void kill(TableName report, String id) {
        List<String> unfinished = mutations(replicas.askAvailable(state(report, "NOT is_done AND " + hasId(id))))
                .map(row -> row.text("id"))
                .distinct()
                .toList();
        if (!unfinished.isEmpty()) {
            killed.add(id);
            Node node = replicas.anyReplica();
            session.on(
                    node,
                    Query.of("KILL MUTATION WHERE " + Replicas.is("table", report) + " AND mutation_id IN "
                            + Sql.array(unfinished) + " AND " + node.guard()));
        }
    }

    /** A part that is being mutated while no mutation is listed belongs to one that was killed. */
    boolean isRunning(TableName report, String id) {
        Map<String, List<Row>> answers = replicas.askAllWritable(state(report, "NOT is_done"));
        return mutations(answers).anyMatch(row -> row.text("change").equals(id) || row.flag("of_earlier_release"))
                || (answers.values().stream().flatMap(List::stream).anyMatch(row -> row.flag("mutating"))
                        && (killed.contains(id) || mutations(answers).findAny().isEmpty()));
    }

    /** The ids of the repairs that have an unfinished mutation on each report. */
    Map<TableName, Set<String>> unfinished(List<TableName> reports) {
        return reports.stream()
                .collect(toMap(
                        report -> report,
                        report -> mutations(replicas.askAvailable(state(report, "NOT is_done")))
                                .map(row -> row.text("change"))
                                .filter(id -> !id.isEmpty())
                                .collect(toCollection(HashSet::new))));
    }

    /** A DELETE that release 0.2.0 has left names a staging table. */
    private static String hasId(String id) {
        return "multiSearchAny(command, " + Sql.array(List.of(id + "/", "dayclose_staging_")) + ")";
    }

    /** A row for each mutation that meets the condition, and a row without an id for each merge or mutation that is writing a part. */
    private static Query state(TableName report, String condition) {
        return Query.of("""
                SELECT mutation_id AS id, extract(any(command), '%3$s') AS change, position(any(command), 'dayclose_staging_') > 0 AS of_earlier_release,
                    min(is_done) AS done, toInt64(max(parts_to_do)) AS parts, max(latest_fail_reason) AS error, 0 AS mutating
                FROM system.mutations WHERE %1$s AND %2$s GROUP BY mutation_id
                UNION ALL SELECT '', '', 0, 0, 0, '', is_mutation FROM system.merges WHERE %1$s""".formatted(Replicas.is("table", report), condition, Mutation.MARK));
    }

    private static Stream<Row> mutations(Map<String, List<Row>> answers) {
        return answers.values().stream()
                .flatMap(List::stream)
                .filter(row -> !row.text("id").isEmpty());
    }
}
