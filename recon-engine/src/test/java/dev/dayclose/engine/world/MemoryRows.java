package dev.dayclose.engine.world;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.RowWriter;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.Segment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The port that changes rows in place, on the in-memory world. */
final class MemoryRows implements RowWriter {
    /**
     * What a step makes of one stored row.
     *
     * @param place the part that the row lay in
     * @param byPlace whether the row is named by that part, and not by its old values
     * @param change gives null to remove the row
     * @param needs the part that an earlier step must have reached, or null
     */
    private record Edit(
            Action action,
            String place,
            boolean byPlace,
            Part part,
            ReportRow old,
            UnaryOperator<ReportRow> change,
            String needs) {}

    private record Prepared(MemoryScanner.Pass scan, String partition, List<Edit> edits, Set<String> added) {}

    /** The newest and smallest parts give first, and the oldest and largest holds a key's whole state. */
    private record Located(MemoryTable.StoredPart<ReportRow> part, ReportRow row) {}

    private final World world;
    private final Connection connection;
    private final Map<String, Prepared> prepared = new HashMap<>();

    MemoryRows(World world, Connection connection) {
        this.world = world;
        this.connection = connection;
    }

    private static TableName editTable(String id) {
        return World.REPORT.sibling("edits-" + id);
    }

    @Override
    public Edits prepare(ReportScanner.Staged staged, Segment segment, boolean onlyAdding) {
        String replica = staged.request().replica();
        String partition = world.schema.reportPartitions.of(segment.day());
        return connection.callOn(replica, "prepare", () -> {
            MemoryScanner.Pass scan = MemoryScanner.pass(connection, staged, segment);
            List<MemoryTable.StoredPart<ReportRow>> parts = world.report.parts(replica).stream()
                    .filter(own -> own.part().partition().equals(partition))
                    .toList();
            List<ReportRow> kept = new ArrayList<>();
            List<ReportRow> missing = new ArrayList<>();
            List<Edit> edits = new ArrayList<>();
            for (ReportRow wanted : scan.wanted().values()) {
                Differences.Kind kind = scan.drifted().get(wanted.key());
                if (onlyAdding && (kind == null || !kind.onlyAdds())) {
                    continue;
                }
                List<Located> rows = new ArrayList<>();
                parts.forEach(part -> part.rows().stream()
                        .filter(row -> row.key().equals(wanted.key()))
                        .forEach(row -> rows.add(new Located(part, row))));
                rows.forEach(own -> kept.add(own.row));
                if (!rows.isEmpty()) {
                    addEdits(rows, wanted, edits);
                } else if (!wanted.isAbsent()) {
                    kept.add(ReportRow.absent(wanted.key()));
                    missing.add(wanted);
                }
            }
            String id = connection.run() + "_" + ++world.lastId;
            MemoryTable<ReportRow> table = new MemoryTable<>(world.replicas, World.AGGREGATING, () -> world.now);
            table.insert(replica, partition, edits.stream().map(Edit::old).toList());
            world.editTables.put(editTable(id), table);
            prepared.put(id, new Prepared(scan, partition, edits, new HashSet<>()));

            return new Edits(
                    id,
                    World.REPORT,
                    replica,
                    connection.has(Protection.WAIT_FOR_EDITS) ? List.of(Scope.whole(editTable(id))) : List.of(),
                    create("backup", replica, partition, kept),
                    edits.stream()
                            .map(Edit::action)
                            .distinct()
                            .sorted()
                            .map(action -> new Step(action, 0))
                            .toList(),
                    missing.isEmpty() ? null : create("additions", replica, partition, missing),
                    false,
                    Set.of(partition));
        });
    }

    private TableName create(String kind, String replica, String partition, List<ReportRow> rows) {
        World.Scratch table = connection.create(kind, replica);
        table.table().insert(replica, partition, rows);
        return table.entry().name();
    }

    /** {@code rows} are those of one key, oldest first. */
    private static void addEdits(List<Located> rows, ReportRow wanted, List<Edit> edits) {
        boolean byPlace = rows.size() > 1;
        ReportRow total =
                rows.stream().map(Located::row).reduce(ReportRow::plus).orElseThrow();
        long countToGive = total.count() - wanted.count();
        long amountToGive = total.amount() - wanted.amount();
        boolean setsState = !total.state().equals(wanted.state());
        for (int at = rows.size() - 1; at >= 0; at--) {
            ReportRow old = rows.get(at).row;
            MemoryTable.StoredPart<ReportRow> part = rows.get(at).part;
            if (wanted.isAbsent()) {
                edits.add(new Edit(Action.REMOVE, part.place(), byPlace, part.part(), old, row -> null, null));
                continue;
            }
            long count = old.count() - Math.min(countToGive, old.count());
            long amount = old.amount() - Math.min(amountToGive, old.amount());
            countToGive -= old.count() - count;
            amountToGive -= old.amount() - amount;
            boolean getsState = setsState && at == 0;
            if (getsState || count != old.count() || amount != old.amount()) {
                edits.add(new Edit(
                        Action.SET,
                        part.place(),
                        byPlace,
                        part.part(),
                        old,
                        row -> new ReportRow(row.key(), count, amount, getsState ? wanted.state() : row.state()),
                        null));
            }
            if (setsState && at > 0 && !old.state().isEmpty()) {
                edits.add(new Edit(
                        Action.CLEAR,
                        part.place(),
                        true,
                        part.part(),
                        old,
                        row -> row.withState(List.of()),
                        rows.get(0).part.place()));
            }
        }
    }

    @Override
    public WriteResult start(Edits edits, Step step, Set<String> missed) {
        Prepared own = prepared.get(edits.id());
        List<Edit> due = own.edits.stream()
                .filter(edit -> edit.action == step.action()
                        && (edit.needs == null
                                || !missed.contains(edit.needs)
                                || !connection.has(Protection.CLEAR_ONLY_WHERE_SET)))
                .toList();
        MemoryTable.Rewrite<ReportRow> rewrite = new MemoryTable.Rewrite<>() {
            @Override
            public List<ReportRow> rows(String replica, MemoryTable.StoredPart<ReportRow> part) {
                MemoryTable<ReportRow> table = world.editTables.get(editTable(edits.id()));
                if (table == null || table.parts(replica).isEmpty()) {
                    return part.rows();
                }
                boolean passed = world.report.mutations().stream()
                        .anyMatch(first -> first.name.equals(name(edits, step)) && first.version <= part.mutation());
                if (passed && due.stream().anyMatch(edit -> !edit.byPlace)) {
                    return part.rows();
                }
                List<ReportRow> rows = new ArrayList<>();
                for (ReportRow row : part.rows()) {
                    Optional<Edit> edit =
                            due.stream().filter(each -> names(each, part, row)).findFirst();
                    (edit.isEmpty() ? Optional.of(row) : edit.map(found -> found.change.apply(row)))
                            .ifPresent(rows::add);
                }
                return rows;
            }

            @Override
            public void commit(Runnable publish) {
                world.repair(own.scan, true, publish);
            }
        };
        return connection.send(
                edits.replica(),
                "start " + step.action(),
                () -> world.report.mutate(name(edits, step), own.partition, rewrite));
    }

    private boolean names(Edit edit, MemoryTable.StoredPart<ReportRow> part, ReportRow row) {
        if (!row.key().equals(edit.old.key())) {
            return false;
        }
        if (edit.byPlace) {
            return connection.has(Protection.NAME_BY_PLACE)
                    ? part.place().equals(edit.place)
                    : part.part().minBlock() <= edit.part.minBlock()
                            && part.part().maxBlock() >= edit.part.maxBlock();
        }
        return part.part().minBlock() <= edit.part.maxBlock()
                && (row.equals(edit.old) || !connection.has(Protection.NAME_BY_OLD_VALUES));
    }

    private static String name(Edits edits, Step step) {
        return edits.id() + " " + step.action();
    }

    @Override
    public Progress progress(Edits edits, Step step) {
        String name = name(edits, step);
        return connection.callOnAll("progress", () -> {
            List<MemoryTable<ReportRow>.Mutation> listed = world.report.mutations().stream()
                    .filter(mutation -> mutation.name.equals(name))
                    .toList();
            if (listed.isEmpty()
                    || (!world.editTables.containsKey(editTable(edits.id()))
                            && connection.has(Protection.EDITS_STILL_THERE))) {
                return new Progress.Absent();
            }
            if (listed.stream().allMatch(MemoryTable.Mutation::isDone)) {
                return new Progress.Done(prepared.get(edits.id()).edits.stream()
                        .filter(edit -> edit.action == step.action()
                                && edit.byPlace
                                && !listed.get(0).reachedPlaces.contains(edit.place))
                        .map(Edit::place)
                        .collect(toSet()));
            }
            return world.mutationsFail
                    ? new Progress.Failed("Memory limit exceeded.")
                    : new Progress.Pending(
                            listed.stream()
                                    .mapToLong(MemoryTable.Mutation::partsToDo)
                                    .sum(),
                            world.report.isWriting(any -> true));
        });
    }

    @Override
    public WriteResult add(Edits edits, String partition) {
        Prepared own = prepared.get(edits.id());
        return connection.send(edits.replica(), "add", () -> {
            List<MemoryTable.StoredPart<ReportRow>> parts =
                    connection.scratch(edits.additions()).table().parts(edits.replica());
            if (own.added.add(partition) || !connection.has(Protection.ADD_ONCE)) {
                world.repair(own.scan, true, () -> world.report.attach(edits.replica(), partition, parts));
            }
        });
    }

    @Override
    public void cancel(TableName report, String id) {
        connection.call("cancel", () -> {
            world.report.kill(name -> name.startsWith(id + " "));
            return connection.has(Protection.DROP_EDITS) ? world.editTables.remove(editTable(id)) : null;
        });
    }

    @Override
    public boolean isMutating(TableName report, String id) {
        Predicate<String> own = name -> name.startsWith(id + " ");
        return connection.callOnAll(
                "isMutating",
                () -> connection.has(Protection.WAIT_FOR_KILLED)
                        && (world.report.isWriting(own) || unfinished().anyMatch(own)));
    }

    @Override
    public Map<TableName, Set<String>> leftovers() {
        return connection.call("leftovers", () -> {
            Set<String> ids = new TreeSet<>();
            unfinished().forEach(name -> ids.add(name.substring(0, name.indexOf(' '))));
            world.editTables
                    .keySet()
                    .forEach(table ->
                            ids.add(table.table().substring(table.table().indexOf('-') + 1)));
            return ids.isEmpty() ? Map.of() : Map.of(World.REPORT, ids);
        });
    }

    private Stream<String> unfinished() {
        return world.report.mutations().stream()
                .filter(mutation -> !mutation.isDone())
                .map(mutation -> mutation.name);
    }
}
