package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded schedules of late writes, replays, kills, lost replies, stopped fetches and node crashes.
 * {@code -Ddayclose.schedules=200} runs more of them, and {@code -Ddayclose.firstSchedule=N} picks where to start.
 */
class ReplicaScheduleTest extends OnReplicas {

    static LongStream seeds() {
        long first = Long.getLong("dayclose.firstSchedule", 1);
        return LongStream.range(first, first + Integer.getInteger("dayclose.schedules", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyScheduleEndsRightAndNoRebuildIsFalse(long seed) throws InterruptedException {
        assertThat(new Schedule(seed).play()).isEmpty();
    }

    /** One run under faults, then one in peace. The seed fixes the draws; the servers' timing is their own. */
    private final class Schedule implements FaultProxy.Interceptor {
        private static final int MOST_FAULTS = 4;

        private final Random random;
        private final MortalRun mortal = new MortalRun(proxy);
        private final List<String> happened = new ArrayList<>();
        private int fetchesStoppedFor;
        private boolean working;
        private boolean seenRightSinceSwap;

        Schedule(long seed) {
            this.random = new Random(seed * 104_729);
            if (seed % 3 == 0) {
                replicateStaging();
            }
            if (seed % 2 == 0) {
                proxy.routeByRequest(seed);
            } else {
                proxy.routeByConnection(seed);
            }
        }

        List<String> play() throws InterruptedException {
            db.server().assumeCanCrash();
            List<String> violations = new ArrayList<>();
            proxy.intercept(this);
            Optional<TableResult> first =
                    mortal.run(() -> dayclose.run("--day", DAY.toString(), "--replica-timeout", "3s"));
            observe();
            if (first.map(Dayclose::outcomes).orElse("").equals("rebuilt") && !seenRightSinceSwap) {
                violations.add("false rebuilt after " + happened);
            }
            IntStream.range(0, 3)
                    .filter(node -> !db.server().liveNodes().contains(node))
                    .forEach(db.server()::restart);
            resumeFetches();
            TableResult next = dayclose.run("--day", DAY.toString());
            if (next.exitCode() != 0 || !Truth.driftedDays(db).isEmpty()) {
                violations.add("wrong end " + next.results() + " after " + happened);
            }
            System.out.println("Schedule: " + happened + " ended "
                    + first.map(Dayclose::outcomes).orElse("early") + ", then " + Dayclose.outcomes(next));
            return violations;
        }

        /** Only a write can make a right report wrong, so looking before each write misses no moment at which it was right. */
        private void observe() {
            if (!seenRightSinceSwap) {
                seenRightSinceSwap = Truth.driftedDaysNow(db).isEmpty();
            }
        }

        @Override
        public synchronized FaultProxy.Action before(FaultProxy.Statement statement) {
            if (fetchesStoppedFor > 0 && --fetchesStoppedFor == 0) {
                resumeFetches();
            }
            return strike(statement);
        }

        @Override
        public synchronized FaultProxy.Action after(FaultProxy.Statement statement) {
            seenRightSinceSwap &= !isSwap(statement);
            return strike(statement);
        }

        private FaultProxy.Action strike(FaultProxy.Statement statement) {
            // Most faults fall where they can do harm: between the scan and the end of the swap.
            working |= isScan(statement);
            double chance = isSwap(statement)
                    ? 0.7
                    : isScan(statement) || isComparison(statement) ? 0.15 : working ? 0.025 : 0.003;
            List<Integer> live = db.server().liveNodes();
            if (happened.size() == MOST_FAULTS || random.nextDouble() >= chance) {
                return FaultProxy.Action.pass();
            }
            int node = live.get(random.nextInt(live.size()));
            int fault = random.nextInt(20);
            if (fault < 11) {
                observe();
            }
            if (fault < 4 || (fault >= 7 && fault < 11 && live.size() < 3)) {
                happened.add("late write");
                writeLate(node, 7);
            } else if (fault < 7) {
                happened.add("replay");
                Workload.insert(db, node, DAY, 100, 9);
            } else if (fault < 11) {
                happened.add("late write with fetches stopped");
                writeLateBehindTheBackOf(Math.max(0, statement.node()), 7);
                fetchesStoppedFor = 2 + random.nextInt(6);
            } else if (fault < 15) {
                happened.add("lost request or reply");
                return FaultProxy.Action.drop();
            } else if (fault < 18 || live.size() < 3) {
                happened.add("kill");
                return mortal.kill();
            } else {
                happened.add("node crash");
                db.server().crash(node);
            }
            return FaultProxy.Action.pass();
        }
    }
}
