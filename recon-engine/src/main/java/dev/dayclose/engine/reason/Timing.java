package dev.dayclose.engine.reason;

/** Why a day is too early or too late to be compared or repaired. */
public enum Timing implements Reason.Kind {
    NOT_ENDED("The day has not ended; it does at %s."),
    BEFORE_CLOSE_AFTER("It closes at %s (--close-after)."),
    NOT_SETTLED("Rows arrived at %s. It closes at %s if no more do (--settle)."),
    OPEN_IN_ANOTHER_TABLE("It is open in %s, which feeds the report too. %s"),
    SHARES_ROWS_WITH_OPEN_DAY(
            "Not compared yet: its rows in the report also count an open day. It can be compared and rebuilt once %s is closed."),
    SHARES_PARTITION_WITH_OPEN_DAY(
            "It shares a partition of the report with an open day, so --method replace-partition can repair it once %s is closed."
                    + " --method update can repair it now."),
    PARTITION_JUST_CLOSED("Its partition of the report closed during this run. The next run can replace it."),
    NOT_ASKED_FOR("It was not asked for."),
    OUT_OF_TIME("The time budget ran out. The next run goes on here."),
    TTL_REACHED("The TTL of %s has reached this day."),
    TTL_REACHED_DURING_RUN("Its TTL was reached during the run."),
    OLDER_THAN_DETAIL("It is older than the oldest day of %s."),
    REMOVED_BY_RETENTION("Retention has removed detail rows of this day, and older days are gone. %s"),
    UNDONE("Its rebuild was undone on %s.");

    private final String sentence;

    Timing(String sentence) {
        this.sentence = sentence;
    }

    @Override
    public String sentence() {
        return sentence;
    }
}
