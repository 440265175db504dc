package dev.dayclose.engine.reason;

/** Why the tables and views, or the rows in them, allow no comparison or no repair. */
public enum SchemaLimit implements Reason.Kind {
    DETAIL_ENGINE("%s is a %s table, but a detail table must be a MergeTree or a ReplacingMergeTree. %s"),
    SOURCE_KEEPS_NO_ROWS(
            "%s is a %s table, which does not keep the rows that were inserted, so there is nothing to compare with."
                    + " Write it with the exactly-once sink, or let the view read a detail table that keeps the rows."),
    REPORT_ENGINE(
            "%s is a %s table, but a report must be a MergeTree, or a Summing, Aggregating or ReplacingMergeTree. Pass --skip-report %s to leave it out."),
    FEED("Its feed through view %s cannot be recomputed. %s"),
    REFRESHABLE_FEED(
            "View %s is refreshable: the server recomputes it, so its rows follow from no insert. Give it its own table, or pass --skip-report."),
    FULL_SCAN("%s Its truth needs FINAL over the whole table: pass --allow-full-scan."),
    HIDDEN_VIEW(
            "The server hides the definition of view %s. Run: %s TO the user, or give its CREATE statement with --view-sql %1$s=FILE."),
    HIDDEN_TARGET("The server hides which table view %s writes. If it is %s, a rebuild would erase that view's rows."
            + " Run: %s TO the user, or give its CREATE statement with --view-sql %1$s=FILE."),
    HIDDEN_SOURCE(
            "%s is also fed by view %s, whose source table this user cannot see. Grant SHOW and SELECT on it, or pass --skip-report."),
    HIDDEN_SUMS(
            "The server hides which columns %s adds up. Run: GRANT SHOW COLUMNS ON %s TO the user, or pass --skip-report."),
    MISSING_TARGET(
            "View %s writes to %s, which is missing or hidden from this user. Create it, or grant SHOW and SELECT on it."),
    VIEW_FAILS("The server cannot run view %s over the detail table: %s"),
    DROPPED_COLUMN(
            "View %s selects %s, but %s has no such column, so every insert drops that value. Columns are matched by name."
                    + " Rename it or remove it in the view, or pass --skip-report."),
    SOURCE_NAMED_AGAIN(
            "View %s names its source %s %s times in one branch. Each name stands for the inserted block alone, so the result"
                    + " depends on how rows were batched. Rewrite the view, or pass --skip-report."),
    UNION_ON_NEW_SERVER(
            "View %s is a UNION. Up to 26.11, ClickHouse runs only the first SELECT of such a view, and what this server does"
                    + " is not known. Make a view of each SELECT, or pass --skip-report."),
    SPANS_BRANCHES(
            "%s computes column %s from several branches of a union at once, and the report's engine cannot combine the branches'"
                    + " values to the same result. Store it as an aggregate's state, or pass --skip-report."),
    BRANCH_WITHOUT_SOURCE(
            "A branch of view %s does not read %s, so every insert adds all its rows again. Rewrite the view, or pass --skip-report."),
    UNSUPPORTED_FEATURE("%s uses %s, so its result cannot be computed exactly, day by day, from the detail table."
            + " Move that into the queries that read the report, or pass --skip-report."),
    KEY_FROM_AGGREGATE(
            "%s computes the key column %s from %s(), so a row's key depends on the block that it arrived in, and a rebuild"
                    + " would move it. Group by that column, or pass --skip-report."),
    UNREPEATABLE(
            "%s uses %s() in %s. Its result at the time of the insert cannot be computed again, so a rebuild could drop or move rows."
                    + " No option allows that. Store the value in the detail table and read it from there, or pass --skip-report."),
    OUTSIDE_INPUT(
            "%s uses %s, so a rebuild would rewrite history with today's values. If that is what you want, pass --accept-history-rewrite."),
    COUNTS_GROUPS(
            "%s computes column %s from the groups of a GROUP BY, not from rows. Each inserted block has its own groups, so no query"
                    + " over the whole day gives the stored value, and a rebuild would restate it. Use a state such as uniqExactState, put the"
                    + " column in the sorting key if it is no measure, or pass --skip-report."),
    COLUMN_NOT_LISTED(
            "Column %s of %s is not among the columns that its SummingMergeTree lists, but is filled with %s(). When rows merge,"
                    + " the engine keeps one block's value and loses the others. Create the table with the column in that list, or pass --skip-report."),
    COLUMN_NOT_MERGED(
            "Column %s of %s is a plain %s that is filled with %s(). When rows merge, the engine keeps one block's value and"
                    + " loses the others. Make it a SimpleAggregateFunction or an AggregateFunction column, or pass --skip-report."),
    HIDDEN_PARTIAL_SUM(
            "Column %s of %s is computed from each block's sum in a way that does not show how readers combine its rows."
                    + " Store the sum itself, or pass --skip-report."),
    SUM_IS_REPLACED(
            "Column %s of %s is filled with %s(), but a ReplacingMergeTree keeps one block's value and loses the others."
                    + " Use a SummingMergeTree or an AggregatingMergeTree, or pass --skip-report."),
    COLUMN_WITHOUT_LINEAGE(
            "The server's query tree does not show where column %s comes from. Rename the column, or pass --skip-report."),
    DEFAULT_NOT_VISIBLE(
            "Column %s of %s defaults to %s(), and this user cannot see whether every part stores it (Code %s)."
                    + " Run: GRANT SELECT ON system.parts_columns TO the user."),
    DEFAULT_NOT_STORED(
            "Column %s of %s defaults to %s(), and %s parts do not store it, so a rebuild would put today's values into history."
                    + " If those are right, run: ALTER TABLE %2$s MATERIALIZE COLUMN %1$s"),
    PARTLY_REPLICATED(
            "Only one of %s and %s is replicated, so no replica holds both sides whole. Replicate both, or pass --skip-report."),
    ROW_POLICY(
            "A row policy hides rows of %s from this user, so neither side can be read whole. Use a user that no policy applies to."),
    NO_TIME_KEY(
            "The rows of %s cannot be told by day: no element of its keys follows from %s alone and rises with it at least once a year%s."
                    + " Add the day to its sorting key, or pass --skip-report %1$s."),
    DAY_NOT_LAID_OUT(
            "%s has no rows that %s could belong to, because that day is more than two years ahead or its keys give it no place."
                    + " Look for wrong times in the detail table."),
    UNDATED_ROWS(
            "Some rows of %s have no value in %s, as when a column is added to the sorting key later. They cannot be told by day, so a"
                    + " repair could count their days twice. Delete them, and run with --from to add their days again from the detail table."
                    + " Or pass --skip-report %1$s."),
    WRITTEN_THROUGH_DISTRIBUTED(
            "A view writes %s through a Distributed table, so its rows arrive later than their detail rows."
                    + " Let the view write to it directly, or pass --skip-report."),
    SPREAD_OVER_SHARDS(
            "It differs from its truth over all shards. A view writes it through a Distributed table, so its rows lie on other"
                    + " shards than their detail rows and arrive later, and no repair could be verified. Let the view write to %s on its own"
                    + " shard, or correct it by hand."),
    BLIND_TO_REPLAYS(
            "No difference was found, but %s may still be wrong: a replay can change columns that cannot be compared (%s), and no"
                    + " compared column is sure to show it. Add a count() of all rows to the view and the report, or rebuild a day with run --force --day DAY."),
    OLDER_THAN_ITS_COUNT(
            "This day's rows in %s are older than the column that would show a replay, so those that cannot be compared (%s) may be wrong."
                    + " To compute the day anew with all columns, pass --accept-view-change."),
    UNAFFECTED(
            "%s was not compared, because its rows cannot be told by day. It has no sum and no count, so no replay can inflate it."),
    SEVERAL_VALUES(
            "Column %s is not in the sorting key of %s, but the view gives it both %s and %s for the key %s. A merge keeps one of"
                    + " them and adds the other's rows to it. Add the column to the sorting key, or pass --skip-report."),
    TOO_NARROW(
            "Column %s of %s is a %s, which cannot hold the day's sum for some keys, so it wraps around when rows merge. Run: %s"),
    COPIES_DIFFER(
            "Rows of %s with the same --row-id differ in %s, which the view reads, so it is unknown which of them counts."
                    + " Delete the wrong rows, or give a --row-id that tells them apart."),
    IDENTICAL_ROWS(
            "%s has identical rows in this day, such as a replay leaves, and nothing folds them. To count them once, pass --row-id '*',"
                    + " or --row-id with the columns that identify a row. If they are real events, pass --row-id none."),
    ROWS_DIFFER_IN_STAMP(
            "%s has rows in this day that differ only in %s, which is stamped on arrival, so they may be copies. To count them once,"
                    + " pass --row-id with the columns that identify a row. If they are real events, pass --row-id none."),
    KEY_TOO_LARGE("One key of %s alone needs more than --max-memory (%s MiB). Raise --max-memory."),
    KEYS_TOO_LARGE("Even reading the keys of %s needs more than --max-memory. Raise it."),
    PLACEHOLDER_PARTITION_USED(
            "%s has a partition %s. A replacement on one shard names that partition on the others, and would empty it."
                    + " Move or drop its rows, or use --method update.");

    private final String sentence;

    SchemaLimit(String sentence) {
        this.sentence = sentence;
    }

    @Override
    public String sentence() {
        return sentence;
    }
}
