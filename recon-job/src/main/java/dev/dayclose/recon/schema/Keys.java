package dev.dayclose.recon.schema;

import dev.dayclose.internal.sql.Tokens;
import java.util.List;

/** Reads sorting and partition keys. */
final class Keys {
    private Keys() {}

    /** The key's expressions, without sort directions. */
    static List<Tokens> elements(String key) {
        return Tokens.of(key).elements().stream()
                .map(element -> element.until("DESC", "ASC"))
                .toList();
    }
}
