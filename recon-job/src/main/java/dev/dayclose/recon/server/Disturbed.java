package dev.dayclose.recon.server;

/** Something that an attempt relied on has changed. Another attempt may succeed. */
public final class Disturbed extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Disturbed(String what) {
        super(what);
    }
}
