package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The geo types. Each takes its points in nested lists, or well-known text (WKT) such as {@code POINT (1 2)}. */
final class Shapes {
    /** How many lists lie around a shape's points. */
    private static final Map<String, Integer> DEPTHS =
            Map.of("Point", 0, "Ring", 1, "LineString", 1, "MultiLineString", 2, "Polygon", 2, "MultiPolygon", 3);

    /** In the order in which Geometry numbers them. */
    private static final List<String> NAMES =
            List.of("LineString", "MultiLineString", "MultiPolygon", "Point", "Polygon", "Ring");

    private static final Pattern WKT = Pattern.compile("(?is)\\s*([a-z]+)\\s*(\\(.*\\)|\\sEMPTY)\\s*");
    private static final Pattern COORDINATES = Pattern.compile("([-\\d.eE+]++)\\s++([-\\d.eE+]++)");

    private Shapes() {}

    static ColumnType of(String name) {
        ColumnType lists = Containers.tuple(List.of(Floats.float64(), Floats.float64()), List.of("x", "y"));
        for (int depth = 0; depth < DEPTHS.getOrDefault(name, 0); depth++) {
            lists = Containers.array(lists);
        }
        ColumnType points = lists;
        return ColumnType.of(
                name,
                Family.GEO,
                List.of(points),
                (value, out) -> points.write(Texts.isText(value) ? pointsOf(name, value) : value, out));
    }

    /** It takes only text, since lists cannot tell a Polygon from a MultiLineString. */
    static ColumnType geometry() {
        List<ColumnType> shapes = NAMES.stream().map(Shapes::of).toList();
        return ColumnType.of("Geometry", Family.VARIANT, List.of(Texts.string()), (value, out) -> {
            int position = NAMES.indexOf(nameOf(value));
            out.putByte(position);
            shapes.get(position).write(value, out);
        });
    }

    private static Matcher parts(Object text) {
        Matcher parts = WKT.matcher(text.toString());
        if (!Texts.isText(text) || !parts.matches()) {
            throw Misfit.of(text, "is not well-known text, such as POINT (1 2)");
        }
        return parts;
    }

    private static String nameOf(Object text) {
        String keyword = parts(text).group(1).toUpperCase(Locale.ROOT).replace("LINEARRING", "RING");
        return NAMES.stream()
                .filter(keyword::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() -> Misfit.of(text, "is not one of the shapes " + NAMES));
    }

    /** With brackets for its parentheses and around each point, the text is JSON. */
    private static Object pointsOf(String name, Object text) {
        if (!nameOf(text).equals(name)) {
            throw Misfit.of(text, "is not a " + name);
        }
        String body = parts(text).group(2).strip();
        try {
            String json = COORDINATES
                    .matcher(body.equalsIgnoreCase("EMPTY") ? "()" : body)
                    .replaceAll(point -> (name.equals("Point") ? "%s,%s" : "(%s,%s)")
                            .formatted(new BigDecimal(point.group(1)), new BigDecimal(point.group(2))))
                    .replace('(', '[')
                    .replace(')', ']');
            return Documents.parse(json);
        } catch (Misfit | NumberFormatException e) {
            throw Misfit.of(text, "is not a " + name + " whose points have two coordinates");
        }
    }
}
