package dev.dayclose.recon.output;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.Pipeline;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableDays;
import dev.dayclose.engine.result.TableResult;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Results to print. */
final class Samples {
    static final TableName REPORT = new TableName("shop", "rpt");
    static final LocalDate DAY = LocalDate.of(2026, 3, 8);
    static final Instant NOW = Instant.parse("2026-03-11T01:00:00Z");
    static final String HOSTILE = "<script>alert(\"x\")</script>\\ \033[2J\nsecond line";

    private Samples() {}

    static Map<String, BigDecimal> amounts(String rows, String amount) {
        Map<String, BigDecimal> amounts = new LinkedHashMap<>();
        amounts.put("rows", new BigDecimal(rows));
        amounts.put("amount", new BigDecimal(amount));
        return amounts;
    }

    static Drift drift() {
        return new Drift(
                512,
                amounts("7E+2", "351234.56000000"),
                amounts("300000", "150000000"),
                Map.of(9, amounts("720", "361234.56"), 23, amounts("-20", "-10000")),
                List.of(new Drift.Key("('2026-03-08 09:30:00',7)", amounts("12", "6000.5"))),
                null);
    }

    static DayResult plain(LocalDate day, Outcome outcome) {
        return result(day, outcome, Drift.NONE, null);
    }

    static DayResult result(LocalDate day, Outcome outcome, Drift drift, String reason) {
        return result(REPORT, day, outcome, drift, reason, List.of());
    }

    private static DayResult result(
            TableName report, LocalDate day, Outcome outcome, Drift drift, String reason, List<String> notCompared) {
        Reason why = reason == null ? null : new Reason.Quoted(reason);
        return new DayResult(report, day, outcome, drift, why, null, notCompared, outcome == Outcome.HELD ? 1 : 0);
    }

    static List<TableResult> night() {
        List<DayResult> results = new ArrayList<>();
        DAY.minusDays(1000).datesUntil(DAY).forEach(day -> results.add(plain(day, Outcome.UNCHANGED)));
        results.add(result(REPORT, DAY, Outcome.REBUILT, drift(), null, List.of("p99")));
        results.add(result(DAY.plusDays(1), Outcome.HELD, drift(), "It would fall too far."));
        results.add(plain(DAY.plusDays(2), Outcome.OPEN));
        return table(results, "settlements", List.of());
    }

    static List<TableResult> hostile() {
        Map<String, BigDecimal> excess = Map.of(HOSTILE, BigDecimal.ONE);
        Drift drift = new Drift(1, excess, excess, Map.of(0, excess), List.of(new Drift.Key(HOSTILE, excess)), null);
        DayResult result = result(new TableName("shop", HOSTILE), DAY, Outcome.HELD, drift, HOSTILE, List.of(HOSTILE));
        return table(List.of(result), HOSTILE, List.of(HOSTILE));
    }

    /** Days before the tenth are closed. */
    static List<TableResult> table(List<DayResult> results, String pipeline, List<String> problems) {
        List<DayState> days = results.stream()
                .map(DayResult::day)
                .map(day -> new DayState(
                        day,
                        day.isBefore(DAY.plusDays(2)),
                        day.isBefore(DAY.plusDays(2)) ? "Every pipeline is past it." : pipeline + " is behind.",
                        day.plusDays(1).atStartOfDay(ZoneOffset.UTC).toInstant(),
                        null))
                .toList();
        Pipeline writer = new Pipeline(pipeline, "running", false, true, NOW.minusSeconds(7200), NOW);
        return List.of(new TableResult(
                new TableDays(new TableName("shop", "events"), ZoneId.of("UTC"), NOW, days, List.of(writer), false),
                results,
                problems,
                null,
                List.of(),
                Map.of(),
                0));
    }
}
