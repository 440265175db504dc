package dev.dayclose.engine.world;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.result.TableResult;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One history of a table, all drawn from a seed: a few rounds of runs, undos and freezes under faults, and then a quiet run.
 * Each schedule has only some kinds of fault, so that the rare ones are not always hidden by the common.
 */
final class Schedule {
    /** Ends a process. It is no exception that the engine could catch. */
    private static final class Killed extends Error {
        private static final long serialVersionUID = 1;

        Killed() {
            super("killed", null, false, false);
        }
    }

    private static final List<Fault> DISTURBANCES = List.of(
            Fault.LATE_WRITE,
            Fault.LATE_WRITE,
            Fault.REPLAY,
            Fault.NEW_VERSION,
            Fault.MISSED_INSERT,
            Fault.STOPPED_FETCHES,
            Fault.DEAD_REPLICA,
            Fault.STOPPED_MERGES,
            Fault.FAILING_MUTATION,
            Fault.STALL,
            Fault.DELETED_DETAIL_ROW,
            Fault.DROPPED_DETAIL_PART,
            Fault.OTHER_WRITER);

    /** These leave a day for the user to settle, after which little else happens to it. */
    private static final Set<Fault> RARE =
            EnumSet.of(Fault.DELETED_DETAIL_ROW, Fault.DROPPED_DETAIL_PART, Fault.OTHER_WRITER);

    final World world;
    final Oracle oracle;
    final Set<Fault> happened = EnumSet.noneOf(Fault.class);
    final Set<Outcome> outcomes = EnumSet.noneOf(Outcome.class);
    final Set<RepairMethod> methods = EnumSet.noneOf(RepairMethod.class);

    /** Is told every step, if it is set. */
    Consumer<String> trace;

    private final SplittableRandom random;
    private final Protection removed;
    private final Set<Fault> enabled = EnumSet.noneOf(Fault.class);
    private final List<Fault> disturbances;
    private final List<Supplier<WriteResult>> delayed = new ArrayList<>();
    private final double faultRate;
    private final double fetchRate;
    private final double deliveryRate;
    private final double replaceRate;
    private final int boost;
    private Turns turns;
    private int faultsLeft;
    private long nextRow = 100;

    Schedule(long seed) {
        this(seed, null, null);
    }

    /**
     * @param focus the protection whose faults alone strike, and often; null to let the seed choose the faults
     * @param removed null to keep every protection
     */
    Schedule(long seed, Protection focus, Protection removed) {
        this.random = new SplittableRandom(seed);
        this.removed = removed;
        this.boost = focus == null ? 1 : 2;
        Schema schema = schema();
        if (focus != null) {
            schema.days = schema.days.subList(0, 1);
            schema.columns = Columns.UNCOMPARED_STATE;
        }
        this.world = new World(focus == null && chance(0.15) ? 1 : any(2, 2, 3), schema);
        world.logs = chance(0.5);
        this.oracle = new Oracle(world);
        this.faultRate = any(0.02, 0.06, 0.15);
        this.fetchRate = focus == null ? any(0.15, 0.5, 0.9) : any(0.15, 0.4);
        this.deliveryRate = any(0.02, 0.08);
        this.replaceRate = focus == null ? any(0.0, 0.0, 0.4, 1.0) : focus == Protection.EXPECTED_PARTS ? 1 : 0;
        for (Fault fault : Fault.values()) {
            if (focus == null ? chance(RARE.contains(fault) ? 0.1 : 0.5) : focus.guardsAgainst(fault)) {
                enabled.add(fault);
            }
        }
        if (world.schema.detailEngine == Schema.DetailEngine.PLAIN) {
            enabled.remove(Fault.NEW_VERSION);
        }
        if (world.schema.columns.compared().isEmpty()) {
            // Such a report is only ever repaired by force, which asks for no evidence.
            enabled.removeAll(RARE);
        }
        this.disturbances = DISTURBANCES.stream().filter(enabled::contains).toList();
    }

    private Schema schema() {
        Schema schema = new Schema(
                any(Schema.Partitions.DAILY, Schema.Partitions.YEARLY),
                any(
                        Schema.Partitions.DAILY,
                        Schema.Partitions.DAILY,
                        Schema.Partitions.MONTHLY,
                        Schema.Partitions.YEARLY,
                        Schema.Partitions.NONE));
        schema.detailEngine = chance(0.5) ? Schema.DetailEngine.REPLACING : any(Schema.DetailEngine.values());
        schema.columns = chance(0.05)
                ? Columns.NOTHING_COMPARED
                : any(Columns.SUMS, Columns.COMPARED_STATE, Columns.UNCOMPARED_STATE);
        schema.days = World.CLOSED.subList(0, chance(0.65) ? 1 : any(2, 2, 3));
        schema.feeds = chance(0.1) ? 2 : 1;
        schema.hourly = chance(0.3);
        return schema;
    }

    /** The broken promises. */
    List<String> play() {
        note(() -> world.replicas + (world.logs ? " with logs, " : " without logs, ") + world.schema);
        for (LocalDate day : world.schema.days) {
            for (int feed = 0; feed < world.schema.feeds; feed++) {
                world.insert(anyOf(world.replicas), World.rows(day, feed * DetailRow.SECOND_FEED, 6, 1));
            }
        }
        world.pass(Duration.ofHours(2));
        for (int round = chance(0.6) ? 1 : any(2, 2, 2, 3); round > 0; round--) {
            playRound();
        }
        endFaults();
        oracle.released();
        world.pass(Duration.ofHours(2));
        new Command(world, Network.quiet(world)).release();
        if (!oracle.checkQuietRun(runQuietly(Options.allDays())).isEmpty()) {
            oracle.userAcceptsErasing();
            Options accepting = Options.days(world.schema.days)
                    .with(RunOptions.Flag.ACCEPT_DELETES, RunOptions.Flag.ACCEPT_OTHER_WRITERS);
            world.pass(Duration.ofHours(1));
            oracle.checkAcceptingRun(runQuietly(
                    world.schema.columns.compared().isEmpty() ? accepting.with(RunOptions.Flag.FORCE) : accepting));
        }
        return oracle.violations;
    }

    private TableResult runQuietly(Options options) {
        Network network = call -> {
            note(() -> "quiet " + call);
            world.replicate();
        };
        TableResult result = new Command(world, network, "quiet", null).run(options);
        note(() -> "quiet " + options + " says " + describe(result));
        return result;
    }

    private void playRound() {
        faultsLeft = 1 + random.nextInt(8);
        for (LocalDate day : world.schema.days) {
            if (chance(0.5)) {
                insert(Fault.REPLAY, anyOf(world.live()), World.rows(day, anyFeed() + random.nextInt(4), 2, 1), 2);
            }
            if (!disturbances.isEmpty() && chance(0.35)) {
                disturb(day);
            }
        }
        if (strikes(Fault.MERGE, 0.3)) {
            world.replicatedTables().forEach(table -> table.mergeAll(anyOf(world.live())));
        }
        world.pass(Duration.ofMinutes(chance(0.8) ? 20 : 0));
        List<Runnable> processes = new ArrayList<>(List.of(process("run", this::run)));
        if (strikes(Fault.OVERLAPPING_RUN, 0.4)) {
            processes.add(process("run", this::run));
        }
        if (strikes(Fault.FREEZE, 0.4)) {
            processes.add(process("freeze", this::freeze));
        }
        turns = new Turns(random);
        turns.run(processes);
        if (strikes(Fault.UNDO, 0.5)) {
            Runnable undo = process("undo", this::undo);
            turns.run(strikes(Fault.OVERLAPPING_RUN, 0.3) ? List.of(undo, process("run", this::run)) : List.of(undo));
        }
        if (chance(0.7)) {
            endFaults();
        }
    }

    private void endFaults() {
        note(() -> "the faults end");
        world.heal();
        while (!world.inserts.isEmpty()) {
            world.inserts.get(0).advance();
        }
        while (!delayed.isEmpty()) {
            deliverDelayed();
        }
        world.replicate();
    }

    private void deliverDelayed() {
        WriteResult result = delayed.remove(0).get();
        note(() -> "  a delayed statement arrives: " + result);
    }

    private void run(Command process) {
        Options options = (chance(0.25) ? Options.day(anyOf(world.schema.days)) : Options.allDays())
                .method(chance(replaceRate) ? RepairMethod.REPLACE_PARTITION : RepairMethod.UPDATE)
                .settle(Duration.ofMinutes(chance(0.2) ? 10 : 0))
                .attempts(1 + random.nextInt(4));
        if (chance(world.schema.columns.compared().isEmpty() ? 0.7 : 0.04)) {
            options = Options.day(anyOf(world.schema.days)).with(RunOptions.Flag.FORCE);
        }
        String name = process.ports.history().run() + " " + (trace == null ? "" : options);
        note(() -> name + " starts");
        long began = oracle.observe();
        TableResult result = process.run(options);
        note(() -> name + " says " + describe(result));
        for (DayResult each : result.results()) {
            outcomes.add(each.outcome());
            if (each.isRebuilt()) {
                methods.add(each.drift().method());
            }
        }
        oracle.checkVerdicts(result, began);
    }

    private static String describe(TableResult result) {
        return result.results().stream()
                .map(each -> "\n    " + each.day() + " " + each.outcome() + " "
                        + (each.cause() == null ? "" : each.cause().kind()) + " " + each.reason())
                .collect(joining());
    }

    private void freeze(Command process) {
        for (int wait = random.nextInt(12); wait > 0; wait--) {
            turns.handOver();
        }
        LocalDate day = anyOf(world.schema.days);
        process.freeze(day);
        note(() -> "froze " + day);
        oracle.frozen(day);
    }

    private void undo(Command process) {
        List<LocalDate> repaired = world.state.repairs.values().stream()
                .flatMap(repair -> repair.repairedDays().stream())
                .toList();
        LocalDate day = anyOf(repaired.isEmpty() ? world.schema.days : repaired);
        List<String> done = process.undo(day);
        note(() -> "the undo of " + day + " says " + done);
    }

    private Runnable process(String kind, Consumer<Command> command) {
        FaultyNetwork network = new FaultyNetwork();
        Command process = new Command(world, network, kind, removed);
        network.name = process.ports.history().run();
        return () -> {
            try {
                command.accept(process);
            } catch (Killed | ClickHouseException | BlockedException | AttemptAbortedException e) {
                note(() -> network.name + " ends: " + e.getMessage());
            }
        };
    }

    private static boolean changesTheReport(String call) {
        return call.startsWith("start") || call.equals("add") || call.equals("replace");
    }

    /** What goes on by itself between any two calls: inserts advance, replicas fetch and mutate, faults end and begin. */
    private void step(String call) {
        boolean waits = call.equals("wait");
        double pace = waits ? 0.8 : fetchRate;
        for (int at = world.inserts.size() - 1; at >= 0; at--) {
            World.Insert insert = world.inserts.get(at);
            if (chance(pace / 2)) {
                note(() -> "  " + insert.id
                        + (insert.newInDetail == null ? " reaches the detail" : " reaches the report"));
                insert.advance();
                oracle.observe();
            }
        }
        List<String> fetching = world.fetching();
        for (MemoryTable<?> table : world.replicatedTables()) {
            for (String replica : fetching) {
                while (table.queued(replica) > 0 && chance(pace)) {
                    table.fetch(replica, random.nextInt(table.queued(replica)));
                }
            }
            // A part can take long to write, and its mutation may be killed meanwhile.
            while (chance(table.isWritingForAKilledMutation() ? (waits ? 0.08 : 0.01) : pace)
                    && mutate(table, fetching)) {
                oracle.observe();
            }
        }
        if (!delayed.isEmpty() && chance(deliveryRate)) {
            oracle.observe();
            deliverDelayed();
        }
        if (chance(waits ? 0.3 : 0.04)) {
            world.heal();
        }
        oracle.observe();
        if (strikes(Fault.WRITE_TO_OPEN_DAY, 0.02)) {
            world.insert(anyOf(world.live()), newRows(World.TODAY, anyFeed()));
        }
        // Most faults fall where they can do harm.
        boolean critical = changesTheReport(call) || call.equals("cancel");
        if (faultsLeft > 0 && !disturbances.isEmpty() && chance(critical ? 0.5 : faultRate / 2)) {
            disturb(anyOf(world.schema.days));
        }
        if (!world.mergesStopped && strikes(Fault.MERGE, critical ? 0.4 : 0.05)) {
            MemoryTable<?> table = critical || chance(0.5) ? world.report : anyOf(world.details);
            table.merge(
                    anyOf(world.live()),
                    random.nextInt(1 + table.parts(MemoryTable.EVENTUALLY).size()));
            note(() -> "  "
                    + table.parts(MemoryTable.EVENTUALLY).stream()
                            .map(own -> own.part().name())
                            .toList());
        }
    }

    private boolean mutate(MemoryTable<?> table, List<String> fetching) {
        if (table.commitPart(world.down)) {
            note(() -> "  mutated: "
                    + table.parts(MemoryTable.EVENTUALLY).stream()
                            .map(own -> own.part().name())
                            .toList());
            return true;
        }
        return world.runsMutations() && !fetching.isEmpty() && table.beginPart(anyOf(fetching), random::nextInt);
    }

    private void disturb(LocalDate day) {
        Fault fault = anyOf(disturbances);
        String replica = anyOf(world.live());
        boolean losesRows = fault == Fault.DELETED_DETAIL_ROW || fault == Fault.DROPPED_DETAIL_PART;
        if ((fault == Fault.DEAD_REPLICA && world.live().size() == 1)
                || (losesRows
                        && (happened.contains(Fault.DELETED_DETAIL_ROW)
                                || happened.contains(Fault.DROPPED_DETAIL_PART)))) {
            return;
        }
        happened.add(fault);
        faultsLeft--;
        note(() -> "  " + fault + " on " + replica + " for " + day);
        int steps = random.nextInt(4);
        switch (fault) {
            case STOPPED_FETCHES -> world.notFetching.add(replica);
            case DEAD_REPLICA -> world.crash(replica);
            case STOPPED_MERGES -> world.mergesStopped = true;
            case FAILING_MUTATION -> world.mutationsFail = true;
            case STALL -> world.pass(Command.STALE_AFTER.plusMinutes(1));
            case LATE_WRITE -> insert(fault, replica, newRows(day, anyFeed()), steps);
            case REPLAY -> insert(fault, replica, List.of(anyRow(day)), steps);
            case NEW_VERSION ->
                insert(
                        fault,
                        replica,
                        List.of(new DetailRow(
                                day,
                                anyRow(day).id(),
                                (int) nextRow++,
                                world.schema.detailEngine == Schema.DetailEngine.REPLACING_WITH_DELETE_MARKS
                                        && chance(0.6))),
                        steps);
            case MISSED_INSERT -> world.insertPastTheView(replica, newRows(day, anyFeed()));
            case OTHER_WRITER -> world.insertIntoReport(replica, newRows(day, 0));
            case DELETED_DETAIL_ROW -> {
                DetailRow row = anyRow(day);
                note(() -> "  " + row);
                world.deleteFromDetail(row.feed(), day, row::isVersionOf, false);
            }
            default -> {
                int feed = random.nextInt(world.schema.feeds);
                MemoryTable.StoredPart<DetailRow> part =
                        anyOf(world.details.get(feed).parts(MemoryTable.EVENTUALLY));
                note(() -> "  " + part.place() + " " + part.rows());
                world.dropDetailPart(feed, replica, part);
            }
        }
        oracle.observe();
    }

    private void insert(Fault fault, String replica, List<DetailRow> rows, int steps) {
        World.Insert insert = world.beginInsert(replica, rows);
        note(() -> "  " + insert.id + ", " + fault + " on " + replica + ", " + steps + " steps: " + rows);
        for (int step = 0; step < Math.min(2, steps); step++) {
            insert.advance();
            oracle.observe();
        }
    }

    private List<DetailRow> newRows(LocalDate day, long feed) {
        int count = any(1, 1, 2, 4);
        nextRow += count;
        return World.rows(day, feed + nextRow - count, count, 1);
    }

    private DetailRow anyRow(LocalDate day) {
        return anyOf(world.written.stream().filter(row -> row.day().equals(day)).toList());
    }

    /** The first id of one of the detail tables. */
    private long anyFeed() {
        return random.nextInt(world.schema.feeds) * DetailRow.SECOND_FEED;
    }

    private final class FaultyNetwork implements Network {
        String name;
        private boolean killed;

        @Override
        public void before(String call) {
            if (!killed
                    && chance(call.equals("wait") || call.equals("intend") || changesTheReport(call) ? 0.5 : 0.08)) {
                turns.handOver();
            }
            failOn(Fault.LOST_REQUEST, call);
            step(call);
            note(() -> name + " " + call);
        }

        @Override
        public void after(String call) {
            if (changesTheReport(call)) {
                oracle.observe();
            } else if (call.equals("record")) {
                oracle.checkErasedRowsAreOnRecord();
            }
            failOn(Fault.LOST_REPLY, call);
        }

        private void failOn(Fault loss, String call) {
            double rate = faultsLeft <= 0
                    ? 0
                    : changesTheReport(call) || call.equals("intend")
                            ? 0.08
                            : call.equals("progress") && world.report.isWriting(any -> true) ? 0.15 : faultRate / 20;
            killed = killed || strikes(Fault.KILL, rate);
            if (killed) {
                throw new Killed();
            }
            if (!call.equals("wait") && strikes(loss, rate)) {
                faultsLeft--;
                throw Connection.noAnswer();
            }
        }

        @Override
        public boolean delays(Supplier<WriteResult> statement) {
            return !killed && strikes(Fault.DELAYED_STATEMENT, 0.15) && delayed.add(statement);
        }

        @Override
        public boolean repeats() {
            return strikes(Fault.REPEATED_STATEMENT, 0.15);
        }

        @Override
        public String route(List<String> live) {
            String replica = anyOf(live);
            note(() -> "  " + replica);
            return replica;
        }
    }

    private boolean strikes(Fault fault, double probability) {
        boolean strikes = enabled.contains(fault) && chance(boost * probability);
        if (strikes) {
            happened.add(fault);
            note(() -> "  " + fault);
        }
        return strikes;
    }

    private void note(Supplier<String> step) {
        if (trace != null) {
            trace.accept(step.get());
        }
    }

    private boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    @SafeVarargs
    private <T> T any(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
