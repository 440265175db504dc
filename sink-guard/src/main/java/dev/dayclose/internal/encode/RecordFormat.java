package dev.dayclose.internal.encode;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.internal.types.ColumnType;
import dev.dayclose.internal.types.JavaType;
import dev.dayclose.internal.types.Names;
import dev.dayclose.internal.types.Struct;
import dev.dayclose.internal.types.ValueWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Rows that are Java records or POJOs. Each field goes into the column of its name. */
public record RecordFormat<T>(Class<?> type) implements RowFormat<T, T> {
    private static final Set<Class<?>> WHOLE_NUMBERS = Set.of(byte.class, short.class, int.class, long.class);

    @Override
    public List<RowField<T>> fields(Table table) {
        List<String> names = RowLayout.writableNames(table);
        return Struct.fieldsOf(type).stream()
                .<RowField<T>>map(field -> {
                    int found = Names.find(field.getName(), names);
                    if (found < 0) {
                        throw new ConfigurationException("The field " + describe(field) + " has no column in "
                                + table.name() + ", whose columns are: " + RowLayout.display(names)
                                + ". Add the column, rename the field, or use setColumns and setRowMapper.");
                    }
                    return new Member<>(names.get(found), field, getter(field, Object.class));
                })
                .toList();
    }

    @Override
    public T row(T record) {
        return record;
    }

    private static String describe(Field field) {
        return field.getDeclaringClass().getSimpleName() + "." + field.getName();
    }

    private static MethodHandle getter(Field field, Class<?> result) {
        try {
            return MethodHandles.lookup().unreflectGetter(field).asType(MethodType.methodType(result, Object.class));
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("The field was made accessible.", e);
        }
    }

    private record Member<T>(String column, Field field, MethodHandle getter) implements RowField<T> {
        @Override
        public @Nullable Object value(T row) {
            try {
                return (Object) getter.invokeExact((Object) row);
            } catch (Throwable e) {
                throw Steps.unchecked(e);
            }
        }

        @Override
        public Optional<String> mismatch(ColumnType type) {
            return new JavaType(field.getGenericType()).fits(type)
                    ? Optional.empty()
                    : Optional.of("it takes no value of the field " + describe(field) + ", which is a "
                            + field.getGenericType().getTypeName() + "; change the type of one of them");
        }

        @Override
        public Writer<T> writer(ColumnType type) {
            if (!WHOLE_NUMBERS.contains(field.getType()) || type.family() != ColumnType.Family.INTEGER) {
                return RowField.super.writer(type);
            }
            MethodHandle unboxed = RecordFormat.getter(field, long.class);
            ValueWriter writer = type.writer();
            return new Writer<>(row -> row, (row, out) -> {
                try {
                    writer.writeLong((long) unboxed.invokeExact(row), out);
                } catch (Throwable e) {
                    throw Steps.unchecked(e);
                }
            });
        }
    }
}
