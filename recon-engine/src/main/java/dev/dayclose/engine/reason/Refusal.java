package dev.dayclose.engine.reason;

/** Why a command other than {@code run} did not do what it was asked to. */
public enum Refusal implements Reason.Kind {
    NOTHING_CHANGED("Nothing was changed."),
    FREEZE_UNCONFIRMED("The days are marked as frozen, but the freeze is not confirmed. %s Then run freeze again."),
    REPAIR_UNDER_WAY(
            "A repair of %s for %s began earlier and is not verified, so it may still change them. Wait for its run to end, or if"
                    + " that run is dead, release the days and let `dayclose run` finish the repair."),
    RELEASED_ELSEWHERE("The days are released on the other shards."),
    NOTHING_TO_UNDO("No rebuild of %s is left to undo for %s. `dayclose status` shows what was done."),
    UNDO_OF_UNVERIFIED("A repair of %s is not verified yet. Let `dayclose run` finish it first."),
    UNDO_OF_OVERLAPPING(
            "Two runs repaired %s for %s at the same time, so the backup may hold half-changed rows. Nothing was changed."),
    UNDO_OF_FROZEN(
            "The undo would change %s of %s, and a freeze forbids that. Nothing was changed. To go ahead, first run: dayclose release"),
    BACKUP_GONE(
            "No replica has the old rows of %s any more; they were kept until %s (--keep-undo), unless they were purged. Nothing was changed."),
    WRITTEN_SINCE_BACKUP(
            "%s has been written since %s was kept, and an undo would erase those rows. Nothing was changed. The old rows can be read in that table."),
    DAYS_CUT_DIFFERENTLY(
            "The days of %s are cut differently than when they were rebuilt. Give undo the --time-column and --time-zone of that run. Nothing was changed."),
    UNDO_ABORTED("The undo of %s did not go through: %s. That report was not changed."),
    UNDO_INTERRUPTED(
            "The undo of %s did not go through: %s. Run `dayclose run`, which makes the report equal its truth again."),
    PURGE_OF_UNVERIFIED(
            "A repair of %s for %s is not verified yet and needs its records, so they were kept. Let `dayclose run` finish it, and purge again."),
    PURGE_DURING_RUN(
            "A run is at work, or was killed within its --stale-after, and its scratch tables may hold key values. Purge again after that."),
    PURGE_INCOMPLETE(
            "%s still has stored values on some replica. See system.mutations and system.replication_queue, and purge again."),
    REHEARSAL_NOT_REBUILT("The rehearsal's day was not rebuilt: %s"),
    REHEARSAL_WRONG_TOTAL("After the rehearsal's %s, replica %s has a total of %s and not %s.");

    private final String sentence;

    Refusal(String sentence) {
        this.sentence = sentence;
    }

    @Override
    public String sentence() {
        return sentence;
    }
}
