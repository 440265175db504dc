package dev.dayclose.recon.compare;

import dev.dayclose.internal.client.Row;
import dev.dayclose.internal.sql.Query;
import dev.dayclose.recon.layout.Piece;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Compares pieces of one report on one node, within the memory limit. Only totals leave the server. */
public final class Comparer {
    private static final long BLOCKS = 32;
    private static final long SMALLEST_BLOCK = 64;
    private static final long LARGEST_BLOCK = 65_536;

    private final Session session;
    private final Subject subject;

    private final UnaryOperator<Query> tuning;

    public Comparer(Session session, Subject subject) {
        this(session, subject, query -> query);
    }

    private Comparer(Session session, Subject subject, UnaryOperator<Query> tuning) {
        this.session = session;
        this.subject = subject;
        this.tuning = tuning;
    }

    /**
     * For two stored sides of about so many rows. One row can hold megabytes of state, and reading few at a time halves
     * the time that exact sets take.
     */
    public Comparer forStoredRows(long rows) {
        long block = Math.min(Math.max(SMALLEST_BLOCK, rows / BLOCKS), LARGEST_BLOCK);
        return new Comparer(session, subject, query -> session.access().tuned(query, "max_block_size", block));
    }

    /** Both sides are FROM clauses from {@link Subject}. */
    public Map<Piece, Comparison> compare(
            Node node,
            List<Piece> pieces,
            String reportSide,
            String truthSide,
            Slices slices,
            ComparisonQuery.Folded folded) {
        ComparisonQuery quick = new ComparisonQuery(subject, pieces, folded);
        ComparisonQuery general = new ComparisonQuery(subject, pieces, ComparisonQuery.Folded.NEITHER);
        String purpose =
                "comparing " + subject.report().name() + " for " + pieces.get(0).day();
        Map<Piece, Comparison> comparisons = new HashMap<>();
        pieces.forEach(piece -> comparisons.put(piece, general.nothing()));
        slices.forEach(node, slice -> {
            Function<ComparisonQuery, List<Row>> ask = query -> session.scan(
                    node,
                    tuning.apply(Query.of(
                            query.sql(reportSide + " AND " + slice, truthSide + " AND " + slice, node.guard()))),
                    purpose);
            List<Row> rows = ask.apply(quick);
            general.addTo(comparisons, ComparisonQuery.metUnfoldedKeys(rows) ? ask.apply(general) : rows);
        });
        return comparisons;
    }

    /** The report's side alone, which reads no detail row. */
    public Comparison.Side measureReport(Node node, Piece piece) {
        List<Piece> pieces = List.of(piece);
        String rows = subject.rowsIn(subject.report().name(), pieces);
        Map<Piece, Comparison> measured = compare(
                node,
                pieces,
                rows,
                rows + " AND 0",
                new Slices(session, subject, pieces, 0),
                ComparisonQuery.Folded.NEITHER);
        return Objects.requireNonNull(measured.get(piece)).report();
    }
}
