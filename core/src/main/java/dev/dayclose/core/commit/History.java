package dev.dayclose.core.commit;

import static java.util.stream.Collectors.toSet;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What commit logs say about the batches since some time, and about which submission continues which.
 *
 * @param complete false if a log was missing, or no replica was known to have every record
 */
public record History(List<LogRow> rows, boolean complete) {
    static final String FAILOVER = "/failover/";
    static final String MOVED = "/moved-to/";

    public History and(History other) {
        return new History(Stream.concat(rows.stream(), other.rows.stream()).toList(), complete && other.complete);
    }

    /** The state databases to which the submissions that continue this one have moved. */
    public Set<String> databasesAfter(String run) {
        return continuing(run).stream()
                .flatMap(later -> rows.stream()
                        .map(row -> row.origin().writer())
                        .filter(key -> key.startsWith(later + MOVED))
                        .map(key -> key.substring((later + MOVED).length())))
                .collect(toSet());
    }

    /**
     * The batches that were sent after a checkpoint was taken: by its own submission, by any that continues it under
     * whatever name, and by any other job under this pipeline's name. The history must start with that checkpoint.
     *
     * @param details the names that the detail table has had
     */
    public SentDays sentAfter(String run, long checkpoint, String pipeline, Set<String> details) {
        Set<String> continuing = continuing(run);
        // Another sink of the same job has commits of its own in this checkpoint's future, even if it has this name.
        Set<String> jobs = continuing.stream().map(History::jobOf).collect(toSet());
        // A failover does not go back to a savepoint, so the rows after it may follow an earlier checkpoint.
        Instant failover = rows.stream()
                .filter(row -> row.origin().writer().startsWith(run + FAILOVER))
                .map(row -> row.origin().sealedAt())
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX);
        return SentDays.of(
                batches(details)
                        .filter(row -> row.run().equals(run)
                                ? row.origin().afterCheckpoint() >= checkpoint
                                        || !row.origin().sealedAt().isBefore(failover)
                                : continuing.contains(row.run())
                                        || (row.pipeline().equals(pipeline) && !jobs.contains(jobOf(row.run()))))
                        .toList(),
                complete);
    }

    /**
     * If a submission has sent batches beside its parent or beside another that continues the parent, the batches of
     * them all. The history must start with the submission's restore.
     */
    public SentDays sentBeside(String run, String parent, String detail) {
        Set<String> family = continuing(parent);
        List<LogRow> sent = batches(Set.of(detail))
                .filter(row -> family.contains(row.run()))
                .toList();
        return SentDays.of(sent.stream().allMatch(row -> row.run().equals(run)) ? List.of() : sent, complete);
    }

    private Stream<LogRow> batches(Set<String> details) {
        return rows.stream().filter(row -> row.isOfBatches() && details.contains(row.detail()));
    }

    /** The submission, and all that were restored from it, directly or not. */
    private Set<String> continuing(String run) {
        Set<String> runs = new HashSet<>(Set.of(run));
        boolean grew = true;
        while (grew) {
            grew = runs.addAll(rows.stream()
                    .filter(row -> runs.contains(row.restoredFrom()))
                    .map(LogRow::run)
                    .toList());
        }
        return runs;
    }

    private static String jobOf(String run) {
        return run.split("/", 2)[0];
    }
}
