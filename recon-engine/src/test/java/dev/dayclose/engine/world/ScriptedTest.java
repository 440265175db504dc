package dev.dayclose.engine.world;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The real engine on a small world, in which a test places each event itself. */
abstract class ScriptedTest {
    static final LocalDate FIRST_DAY = World.CLOSED.get(0);
    static final LocalDate DAY = World.CLOSED.get(1);
    static final LocalDate LAST_DAY = World.CLOSED.get(2);

    World world;

    /** The calls of the last command. */
    List<String> calls;

    /** Three days of 6 rows in each detail table, and a report that is right. */
    void load(Schema schema) {
        world = new World(3, schema);
        for (LocalDate day : schema.days) {
            for (int feed = 0; feed < schema.feeds; feed++) {
                world.insert("r0", World.rows(day, feed * DetailRow.SECOND_FEED, 6, 1));
            }
        }
        world.replicate();
        world.pass(Duration.ofHours(1));
    }

    void load(Schema.Partitions detail, Schema.Partitions report) {
        load(new Schema(detail, report));
    }

    static Schema daily() {
        return new Schema(Schema.Partitions.DAILY, Schema.Partitions.DAILY);
    }

    /** Writes the day's first two rows again. */
    void replay(LocalDate day) {
        world.insert("r0", World.rows(day, 0, 2, 1));
    }

    void lateRow(LocalDate day, long id) {
        world.insert("r0", World.rows(day, id, 1, 1));
    }

    void anotherWriterInserts() {
        world.insertIntoReport("r0", World.rows(DAY, 900, 1, 1));
    }

    void deleteFromDetail(LocalDate day, long id) {
        world.deleteFromDetail(0, day, row -> row.id() == id, false);
        world.replicate();
    }

    /** Drops the last part of the first detail table that has rows of the day. */
    void dropNewestPart(LocalDate day) {
        world.dropDetailPart(
                0,
                "r0",
                world.details.get(0).parts(MemoryTable.EVENTUALLY).stream()
                        .filter(part ->
                                part.rows().stream().anyMatch(row -> row.day().equals(day)))
                        .reduce((older, newer) -> newer)
                        .orElseThrow());
        world.replicate();
    }

    Script script() {
        return new Script(world);
    }

    Command quietly() {
        return new Command(world, Network.quiet(world));
    }

    TableResult run() {
        return run(Options.allDays());
    }

    TableResult run(Options options) {
        return run(options, script());
    }

    /** Fails unless every action of the script had its turn. */
    TableResult run(Options options, Script script) {
        world.pass(Duration.ofMinutes(1));
        TableResult result = new Command(world, script).run(options);
        calls = script.calls;
        assertThat(script.isPlayed())
                .as("all of the script happened in %s", calls)
                .isTrue();
        return result;
    }

    /** The result for {@link #DAY} of a run over all days, without options. */
    DayResult night() {
        return day(run());
    }

    DayResult night(RunOptions.Flag... flags) {
        return day(run(Options.allDays().with(flags)));
    }

    static DayResult day(TableResult result) {
        return result.results().stream()
                .filter(each -> each.day().equals(DAY))
                .findFirst()
                .orElseThrow();
    }

    static String outcomes(TableResult result) {
        return result.results().stream().map(each -> each.outcome().label()).collect(joining(" "));
    }

    /** Ends a process, by an exception that the engine does not expect. */
    static final Runnable KILL = () -> {
        throw new CancellationException("killed");
    };

    /** Runs a command that its script kills. */
    void dies(Script script, Consumer<Command> command) {
        AtomicBoolean dead = new AtomicBoolean();
        Network network = call -> {
            if (dead.get()) {
                KILL.run();
            }
            try {
                script.before(call);
            } catch (CancellationException e) {
                dead.set(true);
                throw e;
            }
        };
        assertThatThrownBy(() -> command.accept(new Command(world, network))).isInstanceOf(CancellationException.class);
    }

    void assertRebuilt(DayResult result, Cause.Kind cause) {
        assertThat(result.outcome()).as(result.reason()).isEqualTo(Outcome.REBUILT);
        assertThat(result.cause().kind()).isEqualTo(cause);
        assertThat(world.isRight(result.day())).isTrue();
    }

    static void assertHeld(DayResult result, Cause.Kind cause, String... words) {
        assertThat(result.outcome()).as(result.reason()).isEqualTo(Outcome.HELD);
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.cause().kind()).as(result.reason()).isEqualTo(cause);
        assertThat(result.reason()).contains(words);
    }
}
