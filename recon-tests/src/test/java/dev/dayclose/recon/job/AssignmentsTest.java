package dev.dayclose.recon.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.task.Batch;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.engine.task.Task;
import dev.dayclose.recon.command.TableRun;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;

class AssignmentsTest {
    /** Its number of tasks tells it from the others. */
    private static Batch batch(int tasks, boolean goesLast) {
        return new Batch(Collections.<Task>nCopies(tasks, null), goesLast);
    }

    private static TableRun run(List<Batch> batches) {
        return new TableRun(
                null,
                new TableRun.Work(null, Map.of(), new Plan(List.of(), null, null, null, batches), null),
                List.of());
    }

    @Test
    void takesFromEachTableInTurnAndTheSlowBatchesLast() throws Exception {
        Assignments assignments = new Assignments(List.of(
                run(List.of(batch(1, false), batch(2, true))),
                run(List.of(batch(3, false), batch(4, false), batch(5, false)))));

        List<String> order = new ArrayList<>();
        for (int index = 0; index < assignments.size(); index++) {
            order.add(assignments.run(index) + ":"
                    + assignments.batch(index).tasks().size());
        }

        assertThat(order).containsExactly("0:1", "1:3", "1:4", "1:5", "0:2");
        assertThat(assignments.tasksBefore(2)).isEqualTo(4);
        assertThat(assignments.tasksBefore(9)).isEqualTo(15);
    }

    @Test
    void aWorkersCopyGivesEachOfManyBatchesInAnyOrder() throws Exception {
        Assignments copy = InstantiationUtil.clone(new Assignments(List.of(run(
                IntStream.range(0, 1201).mapToObj(tasks -> batch(tasks, false)).toList()))));

        for (int index : new int[] {0, 499, 500, 1200, 999, 1000, 1}) {
            assertThat(copy.batch(index).tasks()).hasSize(index);
        }
    }
}
