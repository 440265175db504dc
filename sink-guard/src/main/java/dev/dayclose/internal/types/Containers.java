package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Arrays, maps and tuples, whose every element is checked against its own type. */
public final class Containers {
    private Containers() {}

    static ColumnType array(ColumnType element) {
        return ColumnType.of("Array", Family.ARRAY, List.of(element), (value, out) -> {
            List<?> elements = elements(value);
            out.putLength(elements.size());
            for (int i = 0; i < elements.size(); i++) {
                element.write(elements.get(i), out);
            }
        });
    }

    static ColumnType vector(ColumnType element, int dimensions) {
        ColumnType array = array(element);
        return ColumnType.of("QBit", Family.SPECIAL_ARRAY, List.of(element), (value, out) -> {
            List<?> elements = elements(value);
            if (elements.size() != dimensions) {
                throw Misfit.of(value, "has " + elements.size() + " elements, but the vector has " + dimensions);
            }
            array.write(elements, out);
        });
    }

    /** A Nested structure that the table has flattened: it takes a list of rows, and writes one array for each field. */
    public static ColumnType nested(List<ColumnType> fields, List<String> names) {
        ColumnType tuple = tuple(fields, names);
        FieldsInOrder inOrder = new FieldsInOrder(fields.size(), names);
        return ColumnType.of("Nested", Family.SPECIAL_ARRAY, List.of(tuple), (value, out) -> {
            List<List<?>> rows = new ArrayList<>();
            for (Object row : elements(value)) {
                if (row == null) {
                    throw Misfit.of(value, "holds a null in place of a row");
                }
                rows.add(inOrder.of(row));
            }
            for (int field = 0; field < fields.size(); field++) {
                out.putLength(rows.size());
                for (List<?> row : rows) {
                    fields.get(field).write(row.get(field), out);
                }
            }
        });
    }

    /** RowBinary has a map as an array of pairs. As such, two keys that convert to the same value both arrive. */
    static ColumnType map(ColumnType key, ColumnType item) {
        return ColumnType.of("Map", Family.MAP, List.of(key, item), (value, out) -> {
            if (!(value instanceof Map<?, ?> map)) {
                throw Misfit.wrongClass(value, "a Map");
            }
            out.putLength(map.size());
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                key.write(entry.getKey(), out);
                item.write(entry.getValue(), out);
            }
        });
    }

    /** Without names, the fields go by position. */
    static ColumnType tuple(List<ColumnType> fields, List<String> names) {
        FieldsInOrder inOrder = new FieldsInOrder(fields.size(), names);
        ValueWriter writer = (value, out) -> {
            List<?> values = inOrder.of(value);
            for (int i = 0; i < fields.size(); i++) {
                fields.get(i).write(values.get(i), out);
            }
        };
        return new ColumnType("Tuple", Family.TUPLE, writer, false, fields, names, null);
    }

    /** Puts a value's fields in the order of a tuple's. It matches each list of names only once. */
    private static final class FieldsInOrder {
        private final int size;
        private final List<String> names;
        private final Map<List<String>, int[]> orders = new HashMap<>();

        FieldsInOrder(int size, List<String> names) {
            this.size = size;
            this.names = names;
        }

        List<?> of(Object value) {
            if (isList(value)) {
                List<?> values = elements(value);
                if (values.size() != size) {
                    throw Misfit.of(value, "has " + values.size() + " fields, but the tuple has " + size);
                }
                return values;
            }
            Struct struct = Struct.of(value);
            if (struct == null) {
                throw Misfit.wrongClass(value, "a record, a POJO, a List or an array");
            }
            return Arrays.stream(orders.computeIfAbsent(struct.names(), given -> Names.order(given, size, names)))
                    .mapToObj(struct.values()::get)
                    .toList();
        }
    }

    static boolean isList(Object value) {
        return value instanceof Collection<?> || value.getClass().isArray();
    }

    /** Those of a collection, or of an array of any component type, as a list that is quick to index. */
    static List<?> elements(Object value) {
        if (value instanceof ArrayList<?> list) {
            return list;
        }
        if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        if (value instanceof Collection<?> collection) {
            return Arrays.asList(collection.toArray());
        }
        if (!value.getClass().isArray()) {
            throw Misfit.wrongClass(value, "a List or an array");
        }
        @Nullable Object[] boxed = new Object[Array.getLength(value)];
        Arrays.setAll(boxed, i -> Array.get(value, i));
        return Arrays.asList(boxed);
    }
}
