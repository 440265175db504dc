package dev.dayclose.recon.job;

import dev.dayclose.engine.task.Batch;
import dev.dayclose.recon.command.TableRun;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The batches of all runs, in the order in which the workers take them. Flink copies an operator several times before it starts, and
 * a first run can have thousands of batches. So they travel as bytes, of which a worker reads one page at a time.
 */
final class Assignments implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int PER_PAGE = 500;

    private final List<byte[]> pages = new ArrayList<>();
    private final int[] runs;
    private final long[] tasksBefore;
    private transient @Nullable Page open;

    private record Entry(int run, Batch batch) {}

    private record Page(int number, List<Batch> batches) {}

    /** Takes from each table in turn, so that all tables' newest days come first, and all their slow days last. */
    Assignments(List<TableRun> tables) {
        int longest =
                tables.stream().mapToInt(run -> run.batches().size()).max().orElse(0);
        List<Entry> all = IntStream.range(0, longest)
                .boxed()
                .flatMap(rank -> IntStream.range(0, tables.size())
                        .filter(run -> rank < tables.get(run).batches().size())
                        .mapToObj(
                                run -> new Entry(run, tables.get(run).batches().get(rank))))
                .sorted(Comparator.comparing(entry -> entry.batch.goesLast()))
                .toList();
        runs = all.stream().mapToInt(Entry::run).toArray();
        tasksBefore = new long[all.size() + 1];
        for (int index = 0; index < all.size(); index++) {
            tasksBefore[index + 1] =
                    tasksBefore[index] + all.get(index).batch.tasks().size();
        }
        try {
            for (int first = 0; first < all.size(); first += PER_PAGE) {
                pages.add(InstantiationUtil.serializeObject(
                        all.subList(first, Math.min(first + PER_PAGE, all.size())).stream()
                                .map(Entry::batch)
                                .toList()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int size() {
        return runs.length;
    }

    /** The index of the run that a batch belongs to. */
    int run(int index) {
        return runs[index];
    }

    Batch batch(int index) throws IOException, ClassNotFoundException {
        int number = index / PER_PAGE;
        if (open == null || open.number != number) {
            open = new Page(
                    number,
                    InstantiationUtil.deserializeObject(
                            pages.get(number), getClass().getClassLoader()));
        }
        return open.batches.get(index % PER_PAGE);
    }

    /** An index past the end gives the number of all tasks. */
    long tasksBefore(int index) {
        return tasksBefore[Math.min(index, size())];
    }
}
