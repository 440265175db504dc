package dev.dayclose.recon.output;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.watermark.Pipeline;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Wording that the outputs for people share. */
final class Words {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);

    private static final DateTimeFormatter MINUTE = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm", Locale.ROOT);

    // Controls, line separators and the marks that reorder text.
    private static final Pattern HARMFUL =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{61C}\\x{200E}\\x{200F}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]");

    private Words() {}

    /** Text from data, unable to move a cursor or to pose as another line. */
    static String harmless(String text) {
        return HARMFUL.matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        match.group().equals("\n")
                                ? "\\n"
                                : "\\u"
                                        + HexFormat.of()
                                                .toHexDigits(match.group().charAt(0))));
    }

    static String time(@Nullable Instant instant, ZoneId zone) {
        return instant == null ? "none" : TIME.format(instant.atZone(zone));
    }

    static String signed(BigDecimal amount) {
        return (amount.signum() > 0 ? "+" : "") + Drift.text(amount);
    }

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** The cells of a pipeline's row: its name, its state, whether it holds days, its write watermark, and when it was last seen. */
    static Stream<String> cells(Pipeline pipeline, ZoneId zone) {
        return Stream.of(
                pipeline.name(),
                pipeline.state() + (pipeline.backfill() ? ", backfill" : ""),
                pipeline.holdsDays() ? "yes" : "no",
                time(pipeline.watermark(), zone),
                time(pipeline.lastSeen(), zone));
    }

    static String state(DayState day) {
        return day.closed() ? "closed" : "open";
    }

    static String reason(DayState day) {
        return day.reason() + (day.frozen() == null ? "" : " (frozen: " + day.frozen() + ")");
    }

    /** The sentence that names the columns of a report that were not compared, if there are any. */
    static Optional<String> notCompared(TableResult table, List<DayResult> results) {
        String columns = results.stream()
                .flatMap(result -> result.notCompared().stream())
                .distinct()
                .collect(joining(", "));
        return columns.isEmpty()
                ? Optional.empty()
                : Optional.of("Not compared in "
                        + table.label(results.get(0).report()).shown() + ": " + columns);
    }

    /** Each report's results, oldest day first. */
    static Collection<List<DayResult>> byReport(TableResult table) {
        return table.results().stream()
                .sorted(Comparator.comparing(DayResult::day))
                .collect(Collectors.groupingBy(
                        result -> table.label(result.report()).shown().toString(), TreeMap::new, Collectors.toList()))
                .values();
    }

    /** Why a closed day is still pending, which says more than why it is closed. */
    static Optional<String> whyPending(TableResult table, DayState day) {
        return table.results().stream()
                .filter(result -> day.closed()
                        && result.outcome() == Outcome.PENDING
                        && result.day().equals(day.day()))
                .findFirst()
                .map(result -> reason(table, result));
    }

    /** Empty if there is none. */
    static String reason(TableResult table, DayResult result) {
        return result.why() == null ? "" : table.label(result.report()).words(result.why());
    }

    /** The span of a drift, and the method by which it was repaired; empty if neither is known. */
    static String drift(TableResult table, DayResult result) {
        ZoneId zone = table.zone();
        return Stream.concat(
                        Optional.ofNullable(result.cause())
                                .map(cause -> "Drift in event time from "
                                        + MINUTE.format(cause.span().from().atZone(zone)) + " to "
                                        + MINUTE.format(cause.span().to().atZone(zone)) + ".")
                                .stream(),
                        Stream.ofNullable(result.drift().method()).map(method -> "Repaired by " + method.label() + "."))
                .collect(joining(" "));
    }

    /** Empty if the day has not drifted. */
    static String cause(TableResult table, DayResult result) {
        return result.cause() == null
                ? ""
                : table.label(result.report()).words(result.cause().evidence());
    }

    /** For a dry run without write watermarks: what drifted, by how much, and the next step. Else nothing. */
    static List<String> firstLook(TableResult table) {
        if (!table.state().closingUnknown()) {
            return List.of();
        }
        List<String> lines = new ArrayList<>(List.of(TextOutput.NOT_KNOWN_TO_BE_CLOSED));
        for (List<DayResult> results : byReport(table)) {
            List<DayResult> drifted =
                    results.stream().filter(result -> result.drift().keys() > 0).toList();
            drifted.stream()
                    .map(DayResult::drift)
                    .reduce(Drift::plus)
                    .ifPresent(drift ->
                            lines.add(table.label(results.get(0).report()).shown() + " drifted on "
                                    + count(drifted.size(), "day") + ", in " + count(drift.keys(), "key")
                                    + drift.excess().entrySet().stream()
                                            .filter(column -> column.getValue().signum() != 0)
                                            .map(column -> "; " + column.getKey() + " by " + signed(column.getValue())
                                                    + share(
                                                            column.getValue(),
                                                            drift.truth().get(column.getKey())))
                                            .collect(joining())
                                    + "."));
        }
        String named = " --table " + table.detail();
        lines.add(table.results().stream()
                .filter(result -> result.drift().keys() > 0)
                .map(DayResult::day)
                .max(Comparator.naturalOrder())
                .map(day -> "Next: list the keys with `dayclose diff" + named + " --day " + day
                        + "`, or repair them with `dayclose run" + named + " --close-after 2h`.")
                .orElse(
                        table.exitCode() > 0
                                ? "Next: settle what is held or has failed above, and look again."
                                : "Nothing drifted. Next: to keep it so, run `dayclose run" + named
                                        + " --close-after 2h` every night."));
        return lines;
    }

    private static String share(BigDecimal excess, @Nullable BigDecimal truth) {
        return truth == null || truth.signum() == 0
                ? ""
                : " (" + signed(excess.movePointRight(2).divide(truth.abs(), new java.math.MathContext(2))) + "%)";
    }
}
