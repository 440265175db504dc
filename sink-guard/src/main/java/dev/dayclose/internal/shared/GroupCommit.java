package dev.dayclose.internal.shared;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** Joins the rows that threads write at about the same time into one insert. */
public final class GroupCommit<R> {
    private final ReentrantLock writing = new ReentrantLock();
    private final Set<Request<R>> waiting = ConcurrentHashMap.newKeySet();

    /** Equal only to itself. */
    private static final class Request<R> {
        final List<R> rows;

        Request(List<R> rows) {
            this.rows = rows;
        }
    }

    /** Returns when this caller's insert or another's has taken the rows. A failure reaches only the caller whose insert it was. */
    public void write(List<R> rows, Consumer<List<R>> insert) {
        Request<R> own = new Request<>(rows);
        waiting.add(own);
        try {
            Locks.holding(writing, () -> {
                if (waiting.contains(own)) {
                    List<Request<R>> group = List.copyOf(waiting);
                    insert.accept(group.stream()
                            .flatMap(request -> request.rows.stream())
                            .toList());
                    group.forEach(waiting::remove);
                }
                return own;
            });
        } finally {
            waiting.remove(own);
        }
    }
}
