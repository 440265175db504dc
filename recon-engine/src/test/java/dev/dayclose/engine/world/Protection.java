package dev.dayclose.engine.world;

import java.util.Set;

/** What keeps a repair safe. A test takes one out, at the port that it rests on, to show that the simulation notices. */
enum Protection {
    /** A change between two looks ends the attempt. */
    GATE(Fault.LATE_WRITE, Fault.REPLAY),
    /** A repair is recorded before it is made. */
    INTENT(Fault.KILL),
    /** Inserts between the detail table and the view are waited for. */
    WAIT_FOR_INSERTS(Fault.LATE_WRITE),
    /** Every replica's parts are looked at. */
    ALL_REPLICAS(Fault.LATE_WRITE, Fault.STOPPED_FETCHES),
    /** Where days share a partition, a checksum shows that one has changed. */
    CHECKSUM(Fault.LATE_WRITE, Fault.MISSED_INSERT),
    /** A run looks for a freeze after it has recorded its intent. */
    FREEZE_CHECK(Fault.FREEZE),
    /** A freeze waits for a repair that is under way. */
    FREEZE_WAIT(Fault.FREEZE),
    /** A run looks for another's repair after it has recorded its own. */
    OVERLAP_CHECK(Fault.OVERLAPPING_RUN, Fault.MISSED_INSERT),
    /** A replacement is refused unless the replica has the parts that the gate saw. */
    EXPECTED_PARTS(Fault.LATE_WRITE, Fault.DELAYED_STATEMENT),
    /** No mutation starts before every replica has the edits. */
    WAIT_FOR_EDITS(Fault.LATE_WRITE, Fault.STOPPED_FETCHES),
    /** A mutation counts as done only if no other run has dropped its edits. */
    EDITS_STILL_THERE(Fault.OVERLAPPING_RUN, Fault.STALL),
    /** A state is emptied only if another row of its key has got the whole truth. */
    CLEAR_ONLY_WHERE_SET(Fault.MERGE, Fault.LATE_WRITE),
    /** The only row of a key is named by its old values, and not by the key alone. */
    NAME_BY_OLD_VALUES(Fault.MERGE, Fault.LATE_WRITE, Fault.MISSED_INSERT),
    /** One of several rows of a key is missed once its part has merged. */
    NAME_BY_PLACE(Fault.MERGE),
    /** The edits are dropped before the report is compared again, so that a late statement changes nothing. */
    DROP_EDITS(Fault.DELAYED_STATEMENT, Fault.LATE_WRITE),
    /** A part that a killed mutation is still writing is waited for. */
    WAIT_FOR_KILLED(Fault.LOST_REQUEST, Fault.LATE_WRITE),
    /** The rows to add are dropped before the report is compared again. */
    DROP_ADDITIONS(Fault.DELAYED_STATEMENT, Fault.MISSED_INSERT),
    /** A part that is attached twice counts once. */
    ADD_ONCE(Fault.REPEATED_STATEMENT, Fault.MISSED_INSERT),
    /** Mutations and the part log are searched for lost detail rows. */
    EVIDENCE_OF_LOSS(Fault.DELETED_DETAIL_ROW),
    /** The logs are searched for other writers. */
    EVIDENCE_OF_OTHER_WRITERS(Fault.OTHER_WRITER);

    @SuppressWarnings("ImmutableEnumChecker")
    private final Set<Fault> faults;

    Protection(Fault... faults) {
        this.faults = Set.of(faults);
    }

    /** A schedule with these faults alone shows its absence sooner. */
    boolean guardsAgainst(Fault fault) {
        return faults.contains(fault);
    }
}
