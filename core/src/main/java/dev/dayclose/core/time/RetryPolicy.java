package dev.dayclose.core.time;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * How often, and for how long, something is tried. The pause between two tries starts at 50 ms and doubles up to
 * {@code longestPause}.
 */
public record RetryPolicy(int tries, Duration timeLimit, Duration longestPause) {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration USUAL_LONGEST_PAUSE = Duration.ofSeconds(5);

    public static RetryPolicy times(int tries) {
        return new RetryPolicy(tries, ChronoUnit.MILLENNIA.getDuration(), USUAL_LONGEST_PAUSE);
    }

    public static RetryPolicy within(Duration timeLimit) {
        return new RetryPolicy(Integer.MAX_VALUE, timeLimit, USUAL_LONGEST_PAUSE);
    }

    public RetryPolicy pausingAtMost(Duration pause) {
        return new RetryPolicy(tries, timeLimit, pause);
    }

    /** For tries that wait for nothing, such as new connections until one leads to a certain node. */
    public RetryPolicy withoutPauses() {
        return pausingAtMost(Duration.ZERO);
    }

    /** Returns the action's first result. Throws its failure if that is not worth another try, or was the last. */
    public <T> T call(Clock clock, Supplier<T> action, Predicate<RuntimeException> worthAnotherTry) {
        Instant start = clock.now();
        for (int done = 1; ; done++) {
            try {
                return action.get();
            } catch (RuntimeException e) {
                if (!worthAnotherTry.test(e) || !pause(clock, start, done)) {
                    throw e;
                }
            }
        }
    }

    /** Like {@link #call}, for an action without a result. */
    public void run(Clock clock, Runnable action, Predicate<RuntimeException> worthAnotherTry) {
        call(
                clock,
                () -> {
                    action.run();
                    return action;
                },
                worthAnotherTry);
    }

    /** Returns the first result that is good enough, or else the last one. */
    public <T> T poll(Clock clock, Supplier<T> action, Predicate<T> goodEnough) {
        Instant start = clock.now();
        for (int done = 1; ; done++) {
            T result = action.get();
            if (goodEnough.test(result) || !pause(clock, start, done)) {
                return result;
            }
        }
    }

    /** Whether the condition came true in time. */
    public boolean until(Clock clock, BooleanSupplier condition) {
        return poll(clock, condition::getAsBoolean, Boolean::booleanValue);
    }

    /** Waits before the next try; false if there is none. */
    private boolean pause(Clock clock, Instant start, int done) {
        Duration left = timeLimit.minus(Duration.between(start, clock.now()));
        if (done >= tries || left.isNegative() || left.isZero()) {
            return false;
        }
        clock.backOff(Collections.min(
                List.of(FIRST_PAUSE.multipliedBy(1L << Math.min(done - 1, 20)), longestPause, left)));
        return true;
    }
}
