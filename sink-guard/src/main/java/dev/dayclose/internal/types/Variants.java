package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.util.List;
import java.util.stream.IntStream;

/** A Variant stores a value as the type that is nearest to its Java class, among those that hold it unchanged. */
final class Variants {
    private static final int SAME_TYPE = 0;
    private static final int SAME_FAMILY = 1;
    private static final int OTHER = 2;

    private Variants() {}

    static ColumnType of(List<ColumnType> types, Dynamics dynamics) {
        return ColumnType.of("Variant", Family.VARIANT, types, (value, out) -> {
            ColumnType natural = dynamics.typeOf(value);
            for (int distance = SAME_TYPE; distance <= OTHER; distance++) {
                for (int position = 0; position < types.size(); position++) {
                    ColumnType type = types.get(position);
                    if (distance(natural, type) == distance && tryToWrite(position, type, value, out)) {
                        return;
                    }
                }
            }
            throw Misfit.of(value, "fits none of the Variant's types");
        });
    }

    private static int distance(ColumnType natural, ColumnType type) {
        if (natural.family() != type.family()
                || natural.elements().size() != type.elements().size()) {
            return OTHER;
        }
        return IntStream.range(0, type.elements().size())
                .map(i -> distance(natural.elements().get(i), type.elements().get(i)))
                .reduce(natural.name().equals(type.name()) ? SAME_TYPE : SAME_FAMILY, Math::max);
    }

    private static boolean tryToWrite(int position, ColumnType type, Object value, Bytes out) {
        int start = out.size();
        try {
            out.putByte(position);
            type.write(value, out);
            return true;
        } catch (Misfit e) {
            out.truncate(start);
            return false;
        }
    }
}
