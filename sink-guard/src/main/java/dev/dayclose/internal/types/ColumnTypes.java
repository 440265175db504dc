package dev.dayclose.internal.types;

import dev.dayclose.core.client.DataType;
import dev.dayclose.core.sql.Tokens;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Chooses the writer for a type as {@code system.columns} spells it. */
public final class ColumnTypes {
    private static final Pattern INTEGER = Pattern.compile("(U?)Int(\\d+)");

    private final ZoneId serverZone;

    public ColumnTypes(ZoneId serverZone) {
        this.serverZone = serverZone;
    }

    /** Throws {@link Misfit} for a type that the sink cannot write. */
    public ColumnType parse(String type) {
        try {
            return of(DataType.parse(type));
        } catch (IllegalArgumentException e) {
            throw new Misfit("the sink does not know this type");
        }
    }

    private ColumnType of(DataType type) {
        return type.nullable() ? plain(type).orNull() : plain(type);
    }

    private ColumnType plain(DataType type) {
        Matcher integer = INTEGER.matcher(type.name());
        if (integer.matches()) {
            int bits = Integer.parseInt(integer.group(2));
            return integer.group(1).isEmpty() ? Numbers.signed(bits) : Numbers.unsigned(bits);
        }
        if (type.name().startsWith("Interval")) {
            return Numbers.signed(64);
        }
        List<DataType> arguments = type.arguments();
        return switch (type.name()) {
            case "SimpleAggregateFunction" -> of(arguments.get(0));
            case "BFloat16" -> Floats.bfloat16();
            case "Float32" -> Floats.float32();
            case "Float64" -> Floats.float64();
            case "Decimal" -> Numbers.decimal(number(type, 0), number(type, 1));
            case "Bool" -> Numbers.bool();
            case "String" -> Texts.string();
            case "FixedString" -> Texts.fixedString(number(type, 0));
            case "UUID" -> Texts.uuid();
            case "Enum8" -> Texts.enumeration(1, constants(type));
            case "Enum16" -> Texts.enumeration(2, constants(type));
            case "IPv4" -> Texts.ipv4();
            case "IPv6" -> Texts.ipv6();
            case "Date" -> Times.date();
            case "Date32" -> Times.date32();
            case "DateTime" -> Times.dateTime(zone(type));
            case "DateTime64" -> Times.dateTime64(number(type, 0), zone(type));
            case "Time" -> Times.time();
            case "Time64" -> Times.time64(number(type, 0));
            case "Array" -> Containers.array(of(arguments.get(0)));
            case "QBit" -> Containers.vector(of(arguments.get(0)), number(type, 1));
            case "Map" -> Containers.map(of(arguments.get(0)), of(arguments.get(1)));
            case "Tuple" -> tuple(arguments);
            case "Nested" -> Containers.array(tuple(arguments));
            case "Point", "Ring", "LineString", "MultiLineString", "Polygon", "MultiPolygon" -> Shapes.of(type.name());
            case "Geometry" -> Shapes.geometry();
            case "JSON" -> Documents.json(arguments.stream().collect(Collectors.toMap(DataType::label, this::of)));
            case "Dynamic" -> new Dynamics(serverZone).type();
            // The server numbers a Variant's types in the order of their whole text, and the library sorts them
            // otherwise.
            case "Variant" ->
                Variants.of(
                        arguments.stream()
                                .sorted(Comparator.comparing(DataType::text))
                                .map(this::of)
                                .toList(),
                        new Dynamics(serverZone));
            default -> throw new Misfit("Java has no value for " + type.name());
        };
    }

    private ColumnType tuple(List<DataType> fields) {
        return Containers.tuple(
                fields.stream().map(this::of).toList(),
                fields.stream()
                        .map(DataType::label)
                        .filter(name -> !name.isEmpty())
                        .toList());
    }

    private ZoneId zone(DataType type) {
        return Tokens.of(String.join(" ", type.parameters())).strings().stream()
                .findFirst()
                .map(Times::zone)
                .orElse(serverZone);
    }

    private static Map<String, Integer> constants(DataType type) {
        Map<String, Integer> constants = new HashMap<>();
        for (String definition : type.parameters()) {
            Tokens tokens = Tokens.of(definition);
            constants.put(tokens.at(0).value(), Integer.parseInt(tokens.from(2).sql()));
        }
        return constants;
    }

    private static int number(DataType type, int position) {
        return Integer.parseInt(type.parameters().get(position));
    }
}
