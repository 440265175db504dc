package dev.dayclose.engine.reason;

/** A fact about the schema or the servers keeps a step from going on. What that means for a day is for the policy to decide. */
public final class BlockedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Reason reason;

    public BlockedException(Reason reason) {
        super(Wording.of(reason));
        this.reason = reason;
    }

    public BlockedException(Reason.Kind kind, Object... facts) {
        this(kind.with(facts));
    }

    public Reason reason() {
        return reason;
    }
}
