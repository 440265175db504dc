package dev.dayclose.recon.output;

import static dev.dayclose.recon.output.Html.element;
import static dev.dayclose.recon.output.Html.tag;
import static java.util.stream.Collectors.joining;

import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.TableResult;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One page that needs nothing else: it has no script, and its policy forbids any request. */
public final class HtmlOutput {
    private static final String HEAD = """
            <!doctype html>
            <html lang="en">
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            """;

    private int anchors;

    private HtmlOutput() {}

    public static String page(List<TableResult> tables) {
        HtmlOutput page = new HtmlOutput();
        String names = tables.stream().map(table -> table.detail().toString()).collect(joining(", "));
        return HEAD + tag("title", "Dayclose: ", names) + "\n<style>\n" + style() + "</style>\n"
                + tag(
                        "body",
                        tag("h1", "Dayclose"),
                        tables.size() > 1 ? contents(tables) : Html.NOTHING,
                        Html.all(tables.stream().map(page::table).toList()))
                + "\n</html>\n";
    }

    private static Html contents(List<TableResult> tables) {
        return tag(
                "p",
                Html.all(tables.stream()
                        .map(table -> element(
                                table.exitCode() == 0 ? "a.tag.clean" : "a.tag.held",
                                Map.of("href", "#" + anchor(table)),
                                table.exitCode() == 0 ? "✓ " : "! ",
                                table.detail()))
                        .toList()));
    }

    private static String anchor(TableResult table) {
        return "table-" + Fingerprint.digest(table.detail().toString());
    }

    private Html table(TableResult table) {
        List<Html> parts = new ArrayList<>();
        parts.add(element("h2", Map.of("id", anchor(table)), table.detail()));
        parts.add(tag(
                "p.soft",
                "As of " + Words.time(table.state().now(), table.zone()) + ". Last successful run: "
                        + Words.time(table.lastSuccess(), table.zone()) + ". Days and times are in " + table.zone()
                        + "."));
        table.problems().forEach(problem -> parts.add(tag("p.problem", problem)));
        Words.firstLook(table).forEach(line -> parts.add(tag("p", line)));
        Words.byReport(table).forEach(results -> parts.add(report(table, results)));
        if (table.results().isEmpty()) {
            parts.add(tag("p", "No day has been compared."));
            parts.add(HtmlCalendar.of(states(table)));
        }
        parts.add(tag("h3", "Pipelines"));
        parts.add(
                table.state().pipelines().isEmpty()
                        ? tag("p", "No pipeline has published a write watermark.")
                        : pipelines(table));
        return tag("section", Html.all(parts));
    }

    private Html report(TableResult table, List<DayResult> results) {
        NavigableMap<LocalDate, HtmlCalendar.Entry> days = states(table);
        Deque<Html> details = new ArrayDeque<>();
        for (DayResult result : results) {
            String label = result.outcome().label();
            String reason = Words.reason(table, result);
            Optional<String> anchor = Optional.empty();
            if (result.drift().keys() > 0 || result.exitCode() > 0) {
                anchor = Optional.of("day-" + ++anchors);
                details.addFirst(element(
                        "article",
                        Map.of("id", anchor.get()),
                        tag("h4", result.day(), " ", tag("span.tag." + label, label)),
                        tag("p", reason),
                        tag("p", Words.drift(table, result), " ", Words.cause(table, result)),
                        HtmlDrift.of(
                                result.drift(), table.label(result.report()).keyNames())));
            }
            // A day that has reopened since it was verified is no longer known to be equal.
            HtmlCalendar.Entry now = days.get(result.day());
            days.put(
                    result.day(),
                    now != null
                                    && now.state().equals("open")
                                    && result.outcome().isVerified()
                            ? new HtmlCalendar.Entry("open", now.reason(), anchor)
                            : new HtmlCalendar.Entry(label, reason, anchor));
        }
        return Html.all(List.of(
                tag("h3", table.label(results.get(0).report()).shown()),
                Words.notCompared(table, results)
                        .map(note -> tag("p.soft", note))
                        .orElse(Html.NOTHING),
                HtmlCalendar.of(days),
                Html.all(List.copyOf(details))));
    }

    private static NavigableMap<LocalDate, HtmlCalendar.Entry> states(TableResult table) {
        NavigableMap<LocalDate, HtmlCalendar.Entry> days = new TreeMap<>();
        table.state()
                .days()
                .forEach(day -> days.put(
                        day.day(), new HtmlCalendar.Entry(Words.state(day), Words.reason(day), Optional.empty())));
        return days;
    }

    private static Html pipelines(TableResult table) {
        Html heading =
                tag("tr", Html.each("th", Stream.of("Name", "State", "Holds days", "Write watermark", "Last seen")));
        Stream<Html> rows = table.state().pipelines().stream()
                .map(pipeline -> Html.each("td", Words.cells(pipeline, table.zone())));
        return tag("div.scroll", tag("table", heading, Html.each("tr", rows)));
    }

    private static String style() {
        try (InputStream css = Objects.requireNonNull(HtmlOutput.class.getResourceAsStream("page.css"))) {
            return new String(css.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
