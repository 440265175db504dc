package dev.dayclose.engine.plan;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.close.ClosedDays;
import dev.dayclose.engine.close.TableState;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.stream.Stream;

/**
 * What is known when a run starts.
 *
 * @param parts of the detail tables and all their reports
 * @param days those that have rows, for each detail table
 */
record PlanningInput(
        OutcomePolicy policy,
        List<RepairRecord> unverified,
        PartsSnapshot parts,
        String replica,
        Map<TableName, NavigableSet<LocalDate>> days) {
    TableState state() {
        return policy.state();
    }

    DayMarks marks() {
        return policy.state().marks();
    }

    NavigableSet<LocalDate> days(TableName detail) {
        return days.getOrDefault(detail, Collections.emptyNavigableSet());
    }

    boolean hasRows(DetailDays source) {
        return !Collections.disjoint(days(source.tableName()), source.days());
    }

    boolean isChosen(LocalDate day) {
        return policy.options().selection().includes(day, state().closing().today());
    }

    boolean isNamed(LocalDate day) {
        return policy.options().selection().names(day, state().closing().today());
    }

    /** The oldest day of the report that may be rebuilt without being named. */
    LocalDate oldestRecent(ReportInfo report) {
        ClosedDays closing = state().closing();
        LocalDate newest = Stream.concat(
                        Stream.of(state().table()), report.sources().stream().map(DetailInfo::name))
                .flatMap(table -> days(table).descendingSet().stream().filter(closing::isClosed).findFirst().stream())
                .max(Comparator.naturalOrder())
                .orElse(closing.today());
        return newest.minusDays(policy.options().rebuildWithin().toDays());
    }

    /** The same assessment for each of these days that was asked for. */
    List<DayResult> results(TableName report, DetailInfo detail, Stream<LocalDate> among, Assessment known) {
        return among.filter(this::isChosen)
                .map(day -> policy.result(report, day, detail, known))
                .toList();
    }
}
