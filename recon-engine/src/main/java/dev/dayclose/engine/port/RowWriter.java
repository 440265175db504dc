package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.segment.Segment;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Changes some rows of a report where they lie. An edit names one stored row by its place or by its old values, so it misses a row
 * that has merged with a later one. Each edit is safe whichever others are applied, unless it says otherwise here. No method fires a view.
 */
public interface RowWriter {
    /** What a mutation does to the rows that it names. */
    enum Action {
        /** Moves sums towards their truth, and gives other columns their truth. */
        SET,
        /** Empties the states that {@link #SET} has put whole into another row of the key. It is safe only where that row was reached. */
        CLEAR,
        REMOVE
    }

    /** One mutation. */
    record Step(Action action, int number) {}

    /**
     * The edits of one repair, ready on this replica.
     *
     * @param id names them in the text of their mutations; it starts with the run's id
     * @param neededEverywhere what every replica must have fetched before the first step
     * @param backup the edited keys as they were
     *
     * @param additions a table with the rows to add, or null
     * @param addsBeforeRemoving whether a row that is removed may be the only one of its key until the additions are in
     */
    record Edits(
            String id,
            TableName report,
            String replica,
            List<Scope> neededEverywhere,
            TableName backup,
            List<Step> steps,
            @Nullable TableName additions,
            boolean addsBeforeRemoving,
            Set<String> partitions) {}

    /** What the replicas say about a mutation. */
    sealed interface Progress {
        /** On every replica. {@code missed} are the parts that had merged before it came, so that edits which name a row by its place missed it. */
        record Done(Set<String> missed) implements Progress {}

        /** {@code working} is whether the table is being mutated or merged at this moment. */
        record Pending(long partsToDo, boolean working) implements Progress {}

        record Failed(String error) implements Progress {}

        /** No replica lists it, or its edits are gone: another run has cancelled it, so it may have passed over parts without changing them. */
        record Absent() implements Progress {}
    }

    /**
     * Backs up the report's rows of the staged keys, and works out the edits that bring them to the staged values.
     *
     * @param onlyAdding whether to leave out the keys from which something would be taken away
     */
    Edits prepare(ReportScanner.Staged staged, Segment segment, boolean onlyAdding);

    /** Starts a mutation without waiting for it. {@code missed} are the parts that earlier steps have missed. */
    WriteResult start(Edits edits, Step step, Set<String> missed);

    Progress progress(Edits edits, Step step);

    /** Adds the rows of one partition of {@link Edits#additions()}: all at once, and only once however often it is called. */
    WriteResult add(Edits edits, String partition);

    /** Kills the unfinished mutations that have this id, and drops its edits, so that one that arrives later changes nothing. */
    void cancel(TableName report, String id);

    /** Whether some replica still has an unfinished mutation with this id, or is writing a part for one that was killed. */
    boolean isMutating(TableName report, String id);

    /** For each report, the ids of the edits and unfinished mutations that any run has left. */
    Map<TableName, Set<String>> leftovers();
}
