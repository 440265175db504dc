package dev.dayclose.engine.plan;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.task.Batch;
import dev.dayclose.engine.task.Task;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Groups the tasks that must run in one worker. Unverified repairs come first, then the newest days, and days that were too slow last. */
final class Batches {
    private Batches() {}

    static List<Batch> of(List<Task> tasks, DayMarks marks) {
        Map<TableName, List<Task>> cascades = new LinkedHashMap<>();
        for (Task task : tasks) {
            TableName root = task.report().upstream().stream()
                    .findFirst()
                    .orElse(task.report().name());
            cascades.computeIfAbsent(root, any -> new ArrayList<>()).add(task);
        }
        Predicate<Task> wasSlow = task -> task.segments().stream()
                .anyMatch(
                        segment -> marks.stopped(task.report().name(), segment).isPresent());
        Comparator<Task> upstreamThenNewest = Comparator.comparing(
                        (Task task) -> task.report().upstream().size())
                .thenComparing(task -> task.days().last(), Comparator.reverseOrder());
        return cascades.values().stream()
                .flatMap(cascade -> byOverlappingDays(cascade).stream())
                .sorted(Comparator.comparing((List<Task> group) -> group.stream()
                                .allMatch(task -> task.unverified().isEmpty()))
                        .thenComparing(group -> group.stream().anyMatch(wasSlow))
                        .thenComparing(
                                group -> Collections.max(group.stream()
                                        .map(task -> task.days().last())
                                        .toList()),
                                Comparator.reverseOrder()))
                .map(group -> new Batch(
                        group.stream().sorted(upstreamThenNewest).toList(),
                        group.stream().anyMatch(wasSlow)
                                && group.stream()
                                        .allMatch(task -> task.unverified().isEmpty())))
                .toList();
    }

    private static List<List<Task>> byOverlappingDays(List<Task> cascade) {
        boolean severalReports = cascade.stream().map(Task::report).distinct().count() > 1;
        List<List<Task>> groups = new ArrayList<>();
        LocalDate reached = LocalDate.MIN;
        for (Task task : cascade.stream()
                .sorted(Comparator.comparing(each -> each.days().first()))
                .toList()) {
            if (!severalReports || task.days().first().isAfter(reached)) {
                groups.add(new ArrayList<>());
            }
            groups.get(groups.size() - 1).add(task);
            reached = Collections.max(List.of(reached, task.days().last()));
        }
        return groups;
    }
}
