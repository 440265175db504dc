package dev.dayclose.recon.server;

/**
 * One replica, and the SQL that makes a statement refuse to run anywhere else.
 *
 * @param isHere a condition that holds on this replica only
 */
public record Node(String name, String isHere) {
    // Messages reach the job with the password blotted out, so these are not words that one might be part of.
    static final String ELSEWHERE = "~^~";
    static final String CHANGED = "^~^";

    /** A condition that is true on this node and throws on any other. */
    public String guard() {
        return guard("0");
    }

    /** Like {@link #guard()}, and it also throws if {@code changed} holds there. */
    public String guard(String changed) {
        if (isHere.equals("1") && changed.equals("0")) {
            return "1";
        }
        // Only a scalar subquery is evaluated when no row matches, and inside a PARTITION clause.
        return "(SELECT throwIf(NOT (%1$s), '%2$s') + throwIf((%1$s) AND (%3$s), '%4$s')) = 0"
                .formatted(isHere, ELSEWHERE, changed, CHANGED);
    }
}
