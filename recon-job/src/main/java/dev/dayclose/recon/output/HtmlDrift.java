package dev.dayclose.recon.output;

import static dev.dayclose.recon.output.Html.element;
import static dev.dayclose.recon.output.Html.tag;

import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.result.Drift;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How one day differed: its totals, its excess over the hours, and its worst keys. */
final class HtmlDrift {
    private static final int HOUR_WIDTH = 16;
    private static final int HEIGHT = 80;

    private HtmlDrift() {}

    static Html of(Drift drift, List<String> keyNames) {
        if (drift.keys() == 0) {
            return Html.NOTHING;
        }
        List<String> columns = List.copyOf(drift.excess().keySet());
        List<Html> parts = new ArrayList<>();
        parts.add(tag("p", Words.count(drift.keys(), "key"), " differed from the truth."));
        if (!columns.isEmpty()) {
            List<Html> totals = new ArrayList<>();
            if (!drift.truth().isEmpty()) {
                totals.add(row(
                        List.of("Report as found"), columns, Drift.add(drift.truth(), drift.excess()), Drift::text));
                totals.add(row(List.of("Truth"), columns, drift.truth(), Drift::text));
            }
            totals.add(row(List.of("Excess"), columns, drift.excess(), Words::signed));
            parts.add(table(List.of("Totals"), columns, totals));
        }
        parts.add(tag(
                "div.charts",
                Html.all(columns.stream().map(column -> chart(column, drift)).toList())));
        if (!drift.worstKeys().isEmpty()) {
            // A key holds the partition key's elements only where those are more than time.
            int width = values(drift.worstKeys().get(0)).size();
            boolean named = width <= keyNames.size();
            parts.add(tag("p", "The worst keys, with their excess:"));
            parts.add(table(
                    named ? keyNames.subList(0, width) : List.of("Key"),
                    columns,
                    drift.worstKeys().stream()
                            .map(key ->
                                    row(named ? values(key) : List.of(key.key()), columns, key.excess(), Words::signed))
                            .toList()));
        }
        return Html.all(parts);
    }

    /** The server prints a key as a tuple. */
    private static List<String> values(Drift.Key key) {
        Tokens tuple = Tokens.of(key.key());
        return !key.key().matches("(?s)\\(.*\\)")
                ? List.of(key.key())
                : tuple.slice(1, tuple.size() - 1).split().stream()
                        .map(Tokens::shown)
                        .toList();
    }

    private static Html table(List<String> titles, List<String> columns, List<Html> rows) {
        Html heading = tag("tr", Html.each("th", titles.stream()), Html.each("th.number", columns.stream()));
        return tag("div.scroll", tag("table", heading, Html.all(rows)));
    }

    private static Html row(
            List<String> names,
            List<String> columns,
            Map<String, BigDecimal> amounts,
            Function<BigDecimal, String> format) {
        Stream<String> numbers =
                columns.stream().map(amounts::get).map(amount -> amount == null ? "" : format.apply(amount));
        return tag("tr", Html.each("td", names.stream()), Html.each("td.number", numbers));
    }

    private static Html chart(String column, Drift drift) {
        List<BigDecimal> hours = IntStream.range(0, 24)
                .mapToObj(hour -> drift.byHour().getOrDefault(hour, Map.of()).getOrDefault(column, BigDecimal.ZERO))
                .toList();
        BigDecimal top = Collections.max(hours).max(BigDecimal.ZERO);
        BigDecimal bottom = Collections.min(hours).min(BigDecimal.ZERO);
        BigDecimal range = top.subtract(bottom);
        if (range.signum() == 0) {
            return Html.NOTHING;
        }
        int axis = 1 + scaled(top, range);
        List<Html> shapes = new ArrayList<>();
        shapes.add(element("line", Map.of("x1", 0, "x2", 24 * HOUR_WIDTH, "y1", axis, "y2", axis)));
        for (int hour = 0; hour < 24; hour++) {
            BigDecimal excess = hours.get(hour);
            String clock = String.format(Locale.ROOT, "%02d:00", hour);
            if (excess.signum() != 0) {
                int height = Math.max(1, scaled(excess.abs(), range));
                shapes.add(element(
                        excess.signum() > 0 ? "rect.above" : "rect.below",
                        Map.of(
                                "x",
                                hour * HOUR_WIDTH + 1,
                                "y",
                                excess.signum() > 0 ? axis - height : axis,
                                "width",
                                HOUR_WIDTH - 2,
                                "height",
                                height),
                        tag("title", clock, " ", Words.signed(excess))));
            }
            if (hour % 3 == 0) {
                shapes.add(element("text", Map.of("x", hour * HOUR_WIDTH, "y", HEIGHT + 15), clock));
            }
        }
        String caption = "Excess " + column + " by hour, from " + Words.signed(bottom) + " to " + Words.signed(top);
        Map<String, Object> picture =
                Map.of("viewBox", "0 0 " + 24 * HOUR_WIDTH + " " + (HEIGHT + 20), "role", "img", "aria-label", caption);
        return tag("figure", tag("figcaption", caption), element("svg", picture, Html.all(shapes)));
    }

    private static int scaled(BigDecimal amount, BigDecimal range) {
        return amount.multiply(BigDecimal.valueOf(HEIGHT))
                .divide(range, 0, RoundingMode.HALF_UP)
                .intValue();
    }
}
