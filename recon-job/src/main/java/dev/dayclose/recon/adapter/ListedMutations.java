package dev.dayclose.recon.adapter;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.recon.schema.ViewText;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.update.Mutation;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A table's entries in system.mutations. A part that a mutation has passed over carries that mutation's number. */
record ListedMutations(List<Entry> entries) {
    /**
     * One command of a mutation.
     *
     * @param numbers by partition, since a replicated table numbers a mutation in each by itself; under the empty text if one holds for all
     */
    record Entry(String id, String command, Instant created, Map<String, Long> numbers) {
        /** A DELETE of release 0.2.0 names a staging table. */
        boolean isOwn() {
            return Mutation.MARK.matcher(command).find() || command.contains("dayclose_staging_");
        }

        /** An undo is none, since it leads away from the truth. */
        boolean isRepair() {
            return isOwn() && !command.contains(Mutation.OF_UNDO);
        }

        /** -1 if it is not for the part's partition. */
        long number(Version.Blocks part) {
            return numbers.getOrDefault(part.partition(), numbers.getOrDefault("", -1L));
        }

        /** Whether it was the last to pass over the part. */
        boolean made(Version.Blocks part) {
            return part.mutation() >= 0 && number(part) == part.mutation();
        }

        /** Whether it had yet to pass over the part. */
        boolean isAheadOf(Version.Blocks part) {
            return number(part) > part.dataVersion();
        }

        /** Whether it can be for a partition whose id passes the test. A table without replication does not list the ids. */
        boolean mayReach(Predicate<String> partition) {
            return !command.contains(" IN PARTITION ")
                    || numbers.containsKey("")
                    || numbers.keySet().stream().anyMatch(partition);
        }

        /** The server's times are whole seconds. */
        boolean isSince(Instant time) {
            return created.getEpochSecond() >= time.getEpochSecond();
        }

        /** What stands before its WHERE. */
        Tokens action() {
            return Tokens.of(command).unwrapped().until("WHERE");
        }

        /** The parts of its WHERE that must all hold. It ran between its creation and now, so one that reads the clock holds if it does at either time. */
        List<Tokens> conditions() {
            return Tokens.of(command).unwrapped().from(action().size() + 1).conjuncts().stream()
                    .map(this::nowOrAtCreation)
                    .toList();
        }

        private Tokens nowOrAtCreation(Tokens condition) {
            String earlier = ViewText.replaceCalls(condition, this::clockAtCreation);
            return earlier.equals(condition.sql()) ? condition : Tokens.of(condition.sql() + " OR " + earlier);
        }

        /** What a call gave when the mutation was created; empty unless it reads the clock. */
        private Optional<String> clockAtCreation(String function, List<String> arguments) {
            String then = "toDateTime(" + created.getEpochSecond() + ")";
            return switch (function.toLowerCase(Locale.ROOT)) {
                case "now", "now64", "current_timestamp", "utctimestamp" ->
                    Optional.of("(%s(%s) - (now() - %s))".formatted(function, String.join(", ", arguments), then));
                case "today", "curdate", "current_date" -> Optional.of("toDate(" + then + ")");
                case "yesterday" -> Optional.of("(toDate(" + then + ") - 1)");
                default -> Optional.empty();
            };
        }

        /** The columns that it sets, if it is an UPDATE. */
        Stream<String> assigned() {
            return action().at(0).is("UPDATE")
                    ? action().from(1).split().stream()
                            .map(assignment -> assignment.at(0).value())
                    : Stream.empty();
        }
    }

    static ListedMutations read(EvidenceQueries server, TableName table) {
        Query listed = Query.of("""
                SELECT mutation_id AS id, command, toInt64(create_time) * 1000 AS created,
                       block_numbers.partition_id AS partitions, block_numbers.number AS numbers
                FROM system.mutations WHERE %s""".formatted(Replicas.is("table", table)));
        return new ListedMutations(server.onEveryReplica(listed).stream()
                .map(ListedMutations::entry)
                .distinct()
                .toList());
    }

    private static Entry entry(Row row) {
        Map<String, Long> numbers = new HashMap<>();
        Iterator<String> number = row.texts("numbers").iterator();
        row.texts("partitions").forEach(partition -> numbers.put(partition, Long.valueOf(number.next())));
        return new Entry(row.text("id"), row.text("command"), row.instant("created"), numbers);
    }

    /** Whether no mutation other than a repair's has passed over the parts between the two versions. A lightweight update is never listed, so its number does not pass for a repair's. */
    boolean onlyRepairsBetween(Version before, Version now) {
        return before.blocks().stream().noneMatch(this::hasLaterMutationByOthers)
                && now.blocks().stream()
                        .filter(part -> wasMutatedSince(before, part))
                        .allMatch(part -> entries.stream().anyMatch(entry -> entry.isRepair() && entry.made(part)));
    }

    private boolean hasLaterMutationByOthers(Version.Blocks part) {
        return entries.stream().anyMatch(entry -> !entry.isRepair() && entry.isAheadOf(part));
    }

    private static boolean wasMutatedSince(Version before, Version.Blocks part) {
        return part.mutation() >= 0
                && before.blocks().stream()
                        .noneMatch(
                                old -> old.partition().equals(part.partition()) && old.mutation() == part.mutation());
    }
}
