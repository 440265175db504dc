package dev.dayclose.engine.reason;

/** What was found about the origin of a drift. */
public enum DriftEvidence implements Reason.Kind {
    GAINED_ALONE("%s gained rows while %s gained none, as seen at %s, so another writer put them there."),
    FOREIGN_VALUES("%s rows have values in columns that the view does not fill, so another writer put them there."),
    LOGGED_INSERT("User %s inserted at %s into %s without passing %s."),
    LOGGED_PART("Query %s added a part to %s at %s without writing %s."),
    REPORT_EDITED("Mutation %s set values of %s at %s."),
    VERIFIED_UNDER_ANOTHER_VIEW("It was verified under another definition of the view or another --row-id."),
    OTHER_DAYS_UNDER_ANOTHER_VIEW(
            "Other days were verified under other views or another --row-id, and the change may have come after this day began."),
    OLDER_THAN_COLUMNS("The day's rows were written before the report had %s."),
    VIEW_REDEFINED("A view was dropped, changed or created anew at about %s, when the report already had rows."),
    VIEW_NEWER_THAN_ROWS(
            "The view was created or changed at %s, after rows of this day were written, and the report has more than it gives."),
    MARKED_DELETED("%s rows of %s are marked as deleted."),
    MUTATION("Mutation %s ran on %s at %s."),
    FORGOTTEN_MUTATION("A mutation that system.mutations does not show has passed over the day's parts in %s."),
    REMOVED_BY_TTL("A merge by TTL has removed rows of %s."),
    PART_DROPPED("Part %s of %s was dropped."),
    FEWER_THAN_VERIFIED(
            "The detail table has fewer rows of this day than when it was verified, and new versions cannot explain that."),
    KEYS_WITHOUT_ROWS("%s keys of the report have no detail rows left, and new versions cannot explain that."),
    DAY_WITHOUT_ROWS("Its rows in the report also count %s, of which %s has no rows."),
    OLDEST_DAY_CUT(
            "It is the oldest day of %s and lies in several partitions, so part of it may have been dropped with older days."),
    TTL_UNKNOWN("The TTL of %s depends on column %s, so it may have removed rows of any day."),
    NAME_THE_DAY("If no rows are gone, pass --day %s."),
    NEW_VERSIONS(
            "New versions of rows arrived, and the view counted both the old and the new. %s stored in several versions%s."),
    BATCH_IN_DOUBT("Pipeline %s sent a batch in doubt again at %s. %s"),
    INCIDENT("Pipeline %s restarted at %s and replayed rows of this day. %s"),
    REPLAY("Pipeline %s restarted %s and replayed event times from %s to %s."),
    RETRY("An insert was sent again. The detail table dropped it as a duplicate, but the report counted it."),
    STORED_COPIES(
            "Rows were written more than once, and the view counted each copy. %s stored more than once%s, but no restart on record wrote them."),
    FOLDED_COPIES(
            "Copies or new versions of rows explain the difference, and nothing shows another origin. The detail table may have folded them since."),
    MISSED_ROWS("The view missed rows: the detail table has rows that the report does not count."),

    REPORT_FELL("The cause is unknown. The report has lost rows or values since it was verified."),
    UNKNOWN("The cause is unknown."),
    OTHER_WRITER("Another writer changed the report. %s"),
    LOST_ROWS("Rows were deleted from the detail table, and a view does not see a deletion. %s"),
    CHANGED_VIEW("The view has changed. %s");

    private final String sentence;

    DriftEvidence(String sentence) {
        this.sentence = sentence;
    }

    @Override
    public String sentence() {
        return sentence;
    }
}
