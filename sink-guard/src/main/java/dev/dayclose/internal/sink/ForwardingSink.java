package dev.dayclose.internal.sink;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;

/**
 * The guarded sink as Flink sees it. Flink picks operators and state by {@code instanceof}, so there is a class for
 * each combination of writer state and committer, and the wrapper has exactly those of the wrapped sink.
 */
public class ForwardingSink<T> implements Sink<T>, LineageVertexProvider {
    private static final long serialVersionUID = 1;

    private final Sink<T> sink;
    final Guard<T> guard;

    private ForwardingSink(Sink<T> sink, Guard<T> guard) {
        this.sink = sink;
        this.guard = guard;
    }

    // A sink's writer state is about the same records as the sink itself.
    @SuppressWarnings("unchecked")
    public static <T> Sink<T> wrap(Sink<T> sink, Guard<T> guard) {
        if (sink instanceof SupportsWriterState<?, ?>) {
            SupportsWriterState<T, ?> state = (SupportsWriterState<T, ?>) sink;
            return sink instanceof SupportsCommitter<?> committer
                    ? new StatefulCommitting<>(sink, guard, state, committer)
                    : new Stateful<>(sink, guard, state);
        }
        return sink instanceof SupportsCommitter<?> committer
                ? new Committing<>(sink, guard, committer)
                : new ForwardingSink<>(sink, guard);
    }

    @Override
    public SinkWriter<T> createWriter(WriterInitContext context) throws IOException {
        return guard.start(context, () -> sink.createWriter(context));
    }

    @Override
    public LineageVertex getLineageVertex() {
        return sink instanceof LineageVertexProvider provider ? provider.getLineageVertex() : List::of;
    }

    private static class Stateful<T, S> extends ForwardingSink<T> implements SupportsWriterState<T, S> {
        private static final long serialVersionUID = 1;

        private final SupportsWriterState<T, S> state;

        Stateful(Sink<T> sink, Guard<T> guard, SupportsWriterState<T, S> state) {
            super(sink, guard);
            this.state = state;
        }

        @Override
        public StatefulSinkWriter<T, S> restoreWriter(WriterInitContext context, Collection<S> recovered)
                throws IOException {
            return guard.start(context, () -> state.restoreWriter(context, recovered));
        }

        @Override
        public SimpleVersionedSerializer<S> getWriterStateSerializer() {
            return state.getWriterStateSerializer();
        }
    }

    private interface ForwardsCommitter<C> extends SupportsCommitter<C> {
        SupportsCommitter<C> committer();

        @Override
        default Committer<C> createCommitter(CommitterInitContext context) throws IOException {
            return committer().createCommitter(context);
        }

        @Override
        default SimpleVersionedSerializer<C> getCommittableSerializer() {
            return committer().getCommittableSerializer();
        }
    }

    private static final class Committing<T, C> extends ForwardingSink<T> implements ForwardsCommitter<C> {
        private static final long serialVersionUID = 1;

        private final SupportsCommitter<C> committer;

        Committing(Sink<T> sink, Guard<T> guard, SupportsCommitter<C> committer) {
            super(sink, guard);
            this.committer = committer;
        }

        @Override
        public SupportsCommitter<C> committer() {
            return committer;
        }
    }

    private static final class StatefulCommitting<T, S, C> extends Stateful<T, S> implements ForwardsCommitter<C> {
        private static final long serialVersionUID = 1;

        private final SupportsCommitter<C> committer;

        StatefulCommitting(
                Sink<T> sink, Guard<T> guard, SupportsWriterState<T, S> state, SupportsCommitter<C> committer) {
            super(sink, guard, state);
            this.committer = committer;
        }

        @Override
        public SupportsCommitter<C> committer() {
            return committer;
        }
    }
}
