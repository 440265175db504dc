package dev.dayclose.recon.schema;

import dev.dayclose.core.sql.Tokens;
import java.util.List;
import java.util.stream.Stream;

/** Takes a WHERE condition apart, as the server has formatted it. */
public final class Conditions {
    private Conditions() {}

    /** The parts that must all hold. */
    public static List<Tokens> conjuncts(Tokens condition) {
        Tokens bare = unwrapped(condition);
        int and = bare.find("AND");
        return and < 0 || bare.find("OR") >= 0 || bare.find("BETWEEN") >= 0
                ? List.of(bare)
                : Stream.concat(conjuncts(bare.slice(0, and)).stream(), conjuncts(bare.from(and + 1)).stream())
                        .toList();
    }

    public static Tokens unwrapped(Tokens text) {
        return text.at(0).is("(") && text.closing(0) == text.size() - 1 ? unwrapped(text.inside(0)) : text;
    }
}
