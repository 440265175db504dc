package dev.dayclose.internal.types;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.internal.types.ColumnType.Family;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** The declared type of a field of a record or a POJO. */
public record JavaType(Type type) implements SourceType {
    private record Taken(Set<Family> families, List<Class<?>> classes) {}

    private static final List<Taken> TAKEN = List.of(
            new Taken(WHOLE_NUMBER, List.of(Byte.class, Short.class, Integer.class, Long.class)),
            new Taken(
                    Set.of(Family.INTEGER, Family.DECIMAL, Family.FLOAT),
                    List.of(Float.class, Double.class, BigInteger.class, BigDecimal.class)),
            new Taken(BOOLEAN, List.of(Boolean.class)),
            new Taken(TEXT, List.of(CharSequence.class)),
            new Taken(BYTES, List.of(byte[].class)),
            new Taken(Set.of(Family.ENUM, Family.STRING, Family.FIXED_STRING), List.of(Enum.class)),
            new Taken(Set.of(Family.UUID, Family.STRING, Family.FIXED_STRING), List.of(UUID.class)),
            new Taken(Set.of(Family.IP_ADDRESS), List.of(InetAddress.class)),
            new Taken(Set.of(Family.DATE), List.of(LocalDate.class)),
            new Taken(
                    Set.of(Family.DATE_TIME),
                    List.of(Instant.class, LocalDateTime.class, OffsetDateTime.class, ZonedDateTime.class)),
            new Taken(Set.of(Family.TIME), List.of(LocalTime.class, Duration.class)),
            new Taken(LIST, List.of(Collection.class)),
            new Taken(MAP, List.of(Map.class)));

    /** A field of a supertype, such as Number or Object, may hold a value of any class below it. */
    @Override
    public Set<Family> families() {
        Class<?> declared = erased(type);
        if (!fields().isEmpty()) {
            return STRUCT;
        }
        return Stream.concat(
                        declared.isArray() ? LIST.stream() : Stream.empty(),
                        TAKEN.stream()
                                .filter(taken -> taken.classes().stream()
                                        .anyMatch(each ->
                                                each.isAssignableFrom(declared) || declared.isAssignableFrom(each)))
                                .flatMap(taken -> taken.families().stream()))
                .collect(toSet());
    }

    @Override
    public List<SourceType> elements() {
        Stream<Type> types;
        if (!fields().isEmpty()) {
            types = fields().stream().map(Field::getGenericType);
        } else if (type instanceof ParameterizedType generic) {
            types = Arrays.stream(generic.getActualTypeArguments());
        } else {
            types = Stream.ofNullable(erased(type).getComponentType());
        }
        return types.<SourceType>map(JavaType::new).toList();
    }

    @Override
    public List<String> fieldNames() {
        return fields().stream().map(Field::getName).toList();
    }

    private List<Field> fields() {
        return Struct.fieldsOf(erased(type));
    }

    /** A primitive's is its box. */
    private static Class<?> erased(Type type) {
        if (type instanceof ParameterizedType generic) {
            return erased(generic.getRawType());
        }
        if (type instanceof GenericArrayType array) {
            return erased(array.getGenericComponentType()).arrayType();
        }
        if (type instanceof WildcardType wildcard) {
            return erased(wildcard.getUpperBounds()[0]);
        }
        if (type instanceof TypeVariable<?> variable) {
            return erased(variable.getBounds()[0]);
        }
        return MethodType.methodType((Class<?>) type).wrap().returnType();
    }
}
