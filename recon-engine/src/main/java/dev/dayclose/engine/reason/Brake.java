package dev.dayclose.engine.reason;

/** Why a day that differs from its truth is not repaired. Each says what lets the repair go ahead. */
public enum Brake implements Reason.Kind {
    TOO_OLD("It is over %s days older than the newest closed day (--rebuild-within). To rebuild it, pass --day %s."),
    LARGE_FALL(
            "%s would fall from %s to %s, by more than %s%%. The detail table may be the wrong side. If it is right, pass --max-change %s%%."),
    MOVED_FROM_ANOTHER_SHARD(
            "%s would rise from %s to %s. If detail rows were moved here from another shard, its report still counts them,"
                    + " and they would count twice. Move their report rows too. If no other shard counts them, pass --day %s."),
    OTHER_WRITER("%s A rebuild would erase such rows. If they may go, pass --accept-other-writers."),
    LOST_ROWS("%s The report may be the only record of those rows. If it should lose them too, pass --accept-deletes."),
    CHANGED_VIEW("%s A rebuild would restate the day. If that is what you want, pass --accept-view-change."),
    UNEXPLAINED(
            "The report has values that neither copies nor new versions of detail rows explain, so they were left as they are."
                    + " See them with: dayclose diff --day %s. If the detail table is right, pass --accept-deletes or --accept-other-writers."),
    PARTLY_EXPIRED(
            "Some keys are too high, but a repair would also bring back rows that the TTL of %s has removed. To allow that until its next merge, pass --force --day %s."),
    UPSTREAM_HELD("It is fed by %s, which is held for %s. Settle that first."),
    NO_PARTITION_CLOSES("No partition of %s ever closes, so none can be replaced. Use --method update."),
    WOULD_HOLD("A run would hold it. %s"),
    WOULD_HOLD_WHEN_EQUAL("A run would hold every day that compares equal, and say: %s"),
    PARTLY_REBUILT("Its rows in one partition were rebuilt."),
    LACKING_ADDED("What the report lacked was added."),
    UNVERIFIED_AND_EXPIRED(
            "A repair that was not verified may have erased late rows of this day, and the day has expired,"
                    + " so it cannot be rebuilt. Check it by hand; this is reported once."),
    UNVERIFIED_AND_FROZEN(
            "A repair of this day was not verified and may be incomplete, but the day is frozen. Release it and run again."),
    UNVERIFIED("A repair is not verified yet; the next run finishes it."),
    PERHAPS_UNVERIFIED("An earlier try may have left a repair that is not verified; the next run finishes it.");

    private final String sentence;

    Brake(String sentence) {
        this.sentence = sentence;
    }

    @Override
    public String sentence() {
        return sentence;
    }
}
