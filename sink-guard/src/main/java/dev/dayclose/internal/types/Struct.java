package dev.dayclose.internal.types;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A value with named fields: a record, a POJO, or a ROW of Flink SQL. */
public record Struct(List<String> names, List<@Nullable Object> values) {
    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            if (type.isInterface()
                    || type.isArray()
                    || isOfTheJdk(type)
                    || Stream.of(Enum.class, Map.class, Collection.class, CharSequence.class, EncodedText.class)
                            .anyMatch(other -> other.isAssignableFrom(type))) {
                return List.of();
            }
            Stream<Field> own = Arrays.stream(type.getDeclaredFields())
                    .filter(field -> !Modifier.isStatic(field.getModifiers())
                            && !Modifier.isTransient(field.getModifiers())
                            && !field.isSynthetic());
            List<Field> all =
                    Stream.concat(get(type.getSuperclass()).stream(), own).toList();
            all.forEach(field -> field.setAccessible(true));
            return all;
        }
    };

    private static boolean isOfTheJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }

    /** The fields that hold a record's or a POJO's data, inherited ones first. None for any other class. */
    public static List<Field> fieldsOf(Class<?> type) {
        return FIELDS.get(type);
    }

    /** Null unless the value has named fields. */
    static @Nullable Struct of(Object value) {
        if (value instanceof Struct struct) {
            return struct;
        }
        Struct struct = new Struct(new ArrayList<>(), new ArrayList<>());
        for (Field field : fieldsOf(value.getClass())) {
            struct.names.add(field.getName());
            struct.values.add(read(field, value));
        }
        return struct.names.isEmpty() ? null : struct;
    }

    private static @Nullable Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("The field was made accessible.", e);
        }
    }

    Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            map.put(names.get(i), values.get(i));
        }
        return map;
    }
}
