package dev.dayclose.engine.result;

/** A scan ran into its time limit or was killed. Sending it again would only cost the same again. */
public final class ScanStoppedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ScanStoppedException(String reason) {
        super(reason);
    }
}
