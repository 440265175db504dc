package dev.dayclose.recon.server;

/** Going on would not be safe. The message is the {@code reason} of the outcome {@code held}. */
public final class Held extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Held(String reason) {
        super(reason);
    }

    public String reason() {
        return String.valueOf(getMessage());
    }
}
