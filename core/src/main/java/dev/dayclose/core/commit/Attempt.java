package dev.dayclose.core.commit;

import java.time.Instant;

/**
 * The rows of a batch that are sent under one token. Usually that is the whole batch. A batch's attempts take its rows
 * in order, so all rows before {@code from} are stored.
 *
 * @param number 0 for the whole batch under its own token; each later attempt of the batch has a higher one
 * @param to the position after its last row
 * @param since the server's clock when it was first about to be sent
 * @param routing a digest of what then decided each row's shard; empty if unknown
 * @param identity a digest of what then decided whether the server recognises the token; empty if unknown
 */
public record Attempt(int number, int from, int to, Instant since, String routing, String identity) {
    /** Stands for the end of a batch of any size. */
    public static final int END = Integer.MAX_VALUE;

    /** A whole batch, of which no more is known. */
    public static Attempt whole(Instant since) {
        return new Attempt(0, 0, END, since, "", "");
    }

    /** The server does not look at the rows when it drops a retry, so other rows need another token. */
    public String token(String ofBatch) {
        return number == 0 ? ofBatch : ofBatch + "-" + number + "-" + from + "-" + to;
    }

    String stored() {
        return number + "/" + from + "/" + to + "/" + routing + "/" + identity;
    }

    static Attempt parse(String stored, Instant since) {
        String[] fields = stored.split("/", -1);
        return new Attempt(
                Integer.parseInt(fields[0]),
                Integer.parseInt(fields[1]),
                Integer.parseInt(fields[2]),
                since,
                fields[3],
                fields[4]);
    }
}
