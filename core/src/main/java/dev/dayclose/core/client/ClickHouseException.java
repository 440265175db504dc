package dev.dayclose.core.client;

import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A statement failed. The message is one line without secrets, and there is no cause that could hold one. */
public final class ClickHouseException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** No answer arrived, so the statement may or may not have run. */
    public static final int NO_ANSWER = -1;

    public static final int UNKNOWN_TABLE = 60;
    public static final int UNKNOWN_DATABASE = 81;
    public static final int TOO_MANY_QUERIES = 202;
    public static final int MEMORY_LIMIT = 241;
    public static final int THROW_IF = 395;
    public static final int ACCESS_DENIED = 497;

    /** A node refused the login of another node. A refusal of the user's own is a {@link ConfigurationException}. */
    public static final int REPLICA_REFUSED_LOGIN = 516;

    /** Time-outs, network and Keeper errors, read-only replicas and overload. */
    private static final Set<Integer> PASSING = Set.of(
            NO_ANSWER,
            3,
            32,
            159,
            198,
            TOO_MANY_QUERIES,
            203,
            209,
            210,
            225,
            236,
            242,
            252,
            279,
            319,
            341,
            394,
            519,
            999);

    /** Why the server's own answer is missing. */
    public enum Silence {
        /** A proxy answered HTTP 429 or 503. */
        BUSY_PROXY,
        /** A proxy answered HTTP 413. */
        TOO_LARGE,
        /** A proxy stopped waiting for the server, and answered HTTP 408 or 504. */
        PROXY_TIMED_OUT,
        /** The client stopped waiting. */
        TIMED_OUT,
        /** Something other than ClickHouse answered, such as a web page. */
        OTHER_SERVER
    }

    private final int code;
    private final boolean mayPass;
    private final @Nullable Silence silence;

    public ClickHouseException(int code, String message) {
        this(code, message, PASSING.contains(code), null);
    }

    ClickHouseException(Silence silence, String message) {
        this(NO_ANSWER, message, true, silence);
    }

    private ClickHouseException(int code, String message, boolean mayPass, @Nullable Silence silence) {
        super(message);
        this.code = code;
        this.mayPass = mayPass;
        this.silence = silence;
    }

    /** Whether a proxy answered HTTP 429 or 503. The statement may or may not have run. */
    public static boolean isFromBusyProxy(RuntimeException failure) {
        return failure instanceof ClickHouseException e && e.is(Silence.BUSY_PROXY);
    }

    public boolean is(Silence kind) {
        return silence == kind;
    }

    /** The same failure, but not worth another try. */
    public ClickHouseException asPermanent() {
        return new ClickHouseException(code, getMessage(), false, null);
    }

    /** Matches the failures with this code. */
    public static Predicate<RuntimeException> withCode(int code) {
        return failure -> failure instanceof ClickHouseException e && e.code == code;
    }

    /** Whether it is a failed statement that {@link #isTransient()}. */
    public static boolean mayPass(RuntimeException failure) {
        return failure instanceof ClickHouseException e && e.isTransient();
    }

    /** Whether throwIf ended the statement with this message. The server goes on to quote the statement, with all its messages. */
    public boolean wasThrownWith(String marker) {
        // In the argument of a table engine, the server reports it as a bad argument.
        return (code == THROW_IF || code == 36)
                && getMessage()
                        .split(": while executing|: In scope|: While processing", 2)[0]
                        .contains(marker);
    }

    /** The answer; empty if the server refuses the question with this code. */
    public static <T> Optional<T> unlessRefused(int code, Supplier<T> question) {
        try {
            return Optional.of(question.get());
        } catch (ClickHouseException e) {
            if (e.code != code) {
                throw e;
            }
            return Optional.empty();
        }
    }

    /** For a caller that makes a finding of a failure. An outage must not become one. */
    public void throwIfTransient() {
        if (mayPass) {
            throw this;
        }
    }

    public int code() {
        return code;
    }

    /** Whether the same statement may succeed later with nothing reconfigured. */
    public boolean isTransient() {
        return mayPass;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    /** READONLY, SETTING_CONSTRAINT_VIOLATION or READONLY_SETTING. */
    public boolean refusesASetting() {
        return Set.of(164, 452, 472).contains(code());
    }
}
