package dev.dayclose.engine.reason;

import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/** Why something is so. It keeps the facts apart from the words, so that decisions never depend on a message. */
public sealed interface Reason extends Serializable {
    /** One sort of reason, and its sentence with a {@code %s} for each fact. */
    sealed interface Kind extends Serializable permits Timing, Brake, DriftEvidence, SchemaLimit, ServerState, Refusal {
        String sentence();

        /** A table is shown by the name that people know it by, a reason by its words, and any other fact as text. */
        default Reason with(Object... facts) {
            return new Stated(
                    this,
                    Arrays.stream(facts)
                            .map(fact -> fact instanceof TableName || fact instanceof Reason
                                    ? (Serializable) fact
                                    : fact.toString())
                            .toList());
        }
    }

    record Stated(Kind kind, List<Serializable> facts) implements Reason {}

    /** Words from elsewhere: the server's error, an operator's note, or a reason that an earlier run stored. */
    record Quoted(String text) implements Reason {}

    record Both(Reason first, Reason second) implements Reason {}

    record OnShard(int shard, Reason reason) implements Reason {}

    default Reason and(Reason second) {
        return new Both(this, second);
    }
}
