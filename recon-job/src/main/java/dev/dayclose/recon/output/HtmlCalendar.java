package dev.dayclose.recon.output;

import static dev.dayclose.recon.output.Html.element;
import static dev.dayclose.recon.output.Html.tag;

import java.time.LocalDate;
import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Months of days, newest first; old months without news are folded away. Each state has a sign as well as a colour. */
final class HtmlCalendar {
    private static final DateTimeFormatter MONTH = DateTimeFormatter.ofPattern("MMMM uuuu", Locale.ENGLISH);
    private static final int RECENT_MONTHS = 3;

    /**
     * @param state an outcome's label, or "closed" for a closed day without one
     * @param anchor the id of the day's details, if it has any
     */
    record Entry(String state, String reason, Optional<String> anchor) {}

    private HtmlCalendar() {}

    static Html of(NavigableMap<LocalDate, Entry> days) {
        List<Html> legend = days.values().stream()
                .collect(Collectors.groupingBy(Entry::state, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(count -> tag(
                        "span.tag." + count.getKey(), sign(count.getKey()), " ", count.getValue(), " ", count.getKey()))
                .toList();
        List<YearMonth> months =
                days.descendingKeySet().stream().map(YearMonth::from).distinct().toList();
        List<Html> shown = new ArrayList<>();
        List<Html> folded = new ArrayList<>();
        for (YearMonth month : months) {
            boolean eventful = days.subMap(month.atDay(1), true, month.atEndOfMonth(), true).values().stream()
                    .anyMatch(entry -> entry.anchor().isPresent());
            (eventful || shown.size() < RECENT_MONTHS ? shown : folded).add(month(month, days));
        }
        Html earlier = folded.isEmpty()
                ? Html.NOTHING
                : tag(
                        "details",
                        tag("summary", Words.count(folded.size(), "earlier month")),
                        tag("div.months", Html.all(folded)));
        return Html.all(List.of(tag("p", Html.all(legend)), tag("div.months", Html.all(shown)), earlier));
    }

    private static Html month(YearMonth month, Map<LocalDate, Entry> days) {
        List<Html> cells = new ArrayList<>();
        Stream.of("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su").forEach(weekday -> cells.add(tag("i", weekday)));
        cells.addAll(Collections.nCopies(month.atDay(1).getDayOfWeek().getValue() - 1, tag("span")));
        month.atDay(1).datesUntil(month.plusMonths(1).atDay(1)).forEach(day -> cells.add(cell(day, days.get(day))));
        return tag("div.month", tag("b", MONTH.format(month)), tag("div.weeks", Html.all(cells)));
    }

    private static Html cell(LocalDate day, @Nullable Entry entry) {
        if (entry == null) {
            return tag("span.day.empty", day.getDayOfMonth());
        }
        Map<String, Object> attributes = new HashMap<>();
        attributes.put("title", day + ": " + entry.state() + (entry.reason().isEmpty() ? "" : ". " + entry.reason()));
        entry.anchor().ifPresent(anchor -> attributes.put("href", "#" + anchor));
        String name = entry.anchor().isPresent() ? "a" : "span";
        return element(
                name + ".day." + entry.state(), attributes, day.getDayOfMonth(), tag("small", sign(entry.state())));
    }

    private static String sign(String state) {
        return switch (state) {
            case "clean", "unchanged" -> "✓";
            case "unaffected" -> "=";
            case "rebuilt" -> "↻";
            case "drifted" -> "≠";
            case "held" -> "!";
            case "failed" -> "×";
            case "pending", "deferred" -> "»";
            case "frozen" -> "∗";
            case "expired" -> "–";
            case "open" -> "…";
            default -> "?";
        };
    }
}
