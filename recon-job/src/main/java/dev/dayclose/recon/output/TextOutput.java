package dev.dayclose.recon.output;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.watermark.Pipeline;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.output.TextTable.Cell;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Results as tables for a terminal. A long stretch of days that say the same becomes one row. */
public final class TextOutput {
    public enum Colour {
        ON,
        OFF
    }

    public static final String NOT_KNOWN_TO_BE_CLOSED =
            "No write watermark exists, so the days before today were compared although they are not known to be closed. Rows that arrive meanwhile can show as drift.";

    private static final String RED = "31";

    private final Colour colour;

    public TextOutput(Colour colour) {
        this.colour = colour;
    }

    public String run(List<TableResult> tables) {
        List<String> blocks = new ArrayList<>();
        for (TableResult table : tables) {
            Words.byReport(table).forEach(results -> blocks.add(report(table, results)));
            blocks.add(problems(table)
                    + summary(table)
                    + Words.firstLook(table).stream()
                            .map(text -> line(text, ""))
                            .collect(joining()));
        }
        return String.join("\n", blocks);
    }

    public String status(List<TableResult> tables) {
        List<String> blocks = new ArrayList<>();
        for (TableResult table : tables) {
            blocks.add(line(
                    table.detail() + " at " + Words.time(table.state().now(), table.zone()) + " " + table.zone(), ""));
            blocks.add(table.state().days().isEmpty() ? "No day holds data.\n" : days(table));
            blocks.add(
                    table.state().pipelines().isEmpty()
                            ? "No pipeline has published a write watermark.\n"
                            : pipelines(table));
            table.incidents()
                    .forEach(incident -> blocks.add(line(
                            "Incident at " + Words.time(incident.at(), table.zone()) + ": " + incident.sentence(),
                            RED)));
            long closed = table.state().days().stream().filter(DayState::closed).count();
            blocks.add(problems(table)
                    + line(
                            Words.count(closed, "day") + " closed, "
                                    + (table.state().days().size() - closed) + " open. Last successful run: "
                                    + Words.time(table.lastSuccess(), table.zone()) + ".",
                            ""));
        }
        return String.join("\n", blocks);
    }

    private String report(TableResult table, List<DayResult> results) {
        List<String> columns = results.stream()
                .filter(result -> result.drift().keys() > 0)
                .flatMap(result -> result.drift().excess().keySet().stream())
                .distinct()
                .toList();
        TextTable text = new TextTable(
                List.of("REPORT", "DAY", "OUTCOME"),
                Stream.concat(Stream.of("DRIFTED KEYS"), columns.stream().map(name -> "EXCESS " + name))
                        .toList());
        Function<DayResult, Object> sameness = result -> result.drift().keys() > 0
                ? result.day()
                : Arrays.asList(result.outcome(), result.reason(), result.exitCode());
        for (Stretch<DayResult> row :
                Stretch.of(results, DayResult::day, sameness, result -> Words.reason(table, result))) {
            DayResult first = row.first();
            Drift drift = first.drift();
            List<Cell> cells = new ArrayList<>(List.of(
                    Cell.plain(table.label(first.report()).shown().toString()),
                    Cell.plain(row.days()),
                    new Cell(first.outcome().label(), style(first)),
                    Cell.plain(drift.keys() > 0 || first.outcome().isVerified() ? Long.toString(drift.keys()) : "-")));
            for (String column : columns) {
                BigDecimal excess = drift.keys() > 0 ? drift.excess().get(column) : null;
                cells.add(Cell.plain(excess == null ? "-" : Words.signed(excess)));
            }
            text.add(cells, Words.drift(table, first), Words.cause(table, first), row.note());
        }
        return text.render(colour)
                + Words.notCompared(table, results).map(note -> line(note, "")).orElse("");
    }

    private String days(TableResult table) {
        Map<LocalDate, DayResult> worst =
                table.results().stream().collect(Collectors.toMap(DayResult::day, result -> result, DayResult::and));
        Function<DayState, Cell> lastOutcome = day -> Optional.ofNullable(worst.get(day.day()))
                .map(result -> new Cell(result.outcome().label(), style(result)))
                .orElse(Cell.plain("-"));
        TextTable text = new TextTable(List.of("DAY", "STATE", "LAST OUTCOME"), List.of());
        List<DayState> days = table.state().days().stream()
                .sorted(Comparator.comparing(DayState::day))
                .toList();
        // Why a closed day waits or was held says more than why it is closed.
        Function<DayState, String> reason = day -> Optional.ofNullable(worst.get(day.day()))
                .filter(result -> day.closed()
                        && result.reason() != null
                        && (result.outcome() == Outcome.PENDING
                                || result.outcome().usualExitCode() > 0))
                .map(result -> table.label(result.report()).shown() + ": " + Words.reason(table, result))
                .orElse(Words.reason(day));
        Function<DayState, Object> sameness = day -> List.of(day.closed(), reason.apply(day), lastOutcome.apply(day));
        for (Stretch<DayState> row : Stretch.of(days, DayState::day, sameness, reason)) {
            text.add(
                    List.of(
                            Cell.plain(row.days()),
                            Cell.plain(Words.state(row.first())),
                            lastOutcome.apply(row.first())),
                    row.note());
        }
        return text.render(colour);
    }

    private String pipelines(TableResult table) {
        TextTable text =
                new TextTable(List.of("PIPELINE", "STATE", "HOLDS DAYS", "WRITE WATERMARK", "LAST SEEN"), List.of());
        for (Pipeline pipeline : table.state().pipelines()) {
            text.add(Words.cells(pipeline, table.zone()).map(Cell::plain).toList());
        }
        return text.render(colour);
    }

    private String problems(TableResult table) {
        return table.problems().stream()
                .map(problem -> line("Problem: " + problem, RED))
                .collect(joining());
    }

    private String summary(TableResult table) {
        String counts = table.results().stream()
                .collect(Collectors.groupingBy(
                        DayResult::outcome,
                        () -> new TreeMap<Outcome, Long>(Comparator.reverseOrder()),
                        Collectors.counting()))
                .entrySet()
                .stream()
                .map(count -> count.getValue() + " " + count.getKey().label())
                .collect(joining(", "));
        return line(
                table.detail() + ": " + (counts.isEmpty() ? "no day was compared" : counts) + "."
                        + (table.exitCode() == 0 ? "" : " This needs attention."),
                table.exitCode() == 0 ? "" : RED);
    }

    private String line(String text, String style) {
        return new Cell(text, style).painted(colour) + "\n";
    }

    private static String style(DayResult result) {
        if (result.exitCode() > 0) {
            return RED;
        }
        return switch (result.outcome()) {
            case CLEAN, UNCHANGED -> "32";
            case REBUILT -> "36";
            case PENDING, DEFERRED -> "33";
            default -> "";
        };
    }
}
