package dev.dayclose.recon.compare;

import dev.dayclose.internal.sql.Sql;
import dev.dayclose.internal.sql.TableName;
import dev.dayclose.recon.layout.Axis;
import dev.dayclose.recon.layout.Piece;
import dev.dayclose.recon.parts.Scope;
import dev.dayclose.recon.schema.Definition;
import dev.dayclose.recon.schema.Detail;
import dev.dayclose.recon.schema.Report;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;

/**
 * A report with all that is needed to read it and its truth.
 *
 * @param tolerance how far two float sums may differ, relative to their size
 */
public record Subject(Detail detail, Report report, Axis axis, Definition definition, double tolerance)
        implements Serializable {

    /** A remembered comparison counts only under the same value. */
    public String meaning() {
        return definition.meaning() + "/" + tolerance;
    }

    /** The detail partitions that the truth of these pieces depends on. */
    public Scope read(Collection<Piece> pieces) {
        return detail.daysAreIndependent() ? days(pieces) : Scope.whole(detail.name());
    }

    public Scope days(Collection<Piece> pieces) {
        return new Scope(detail.name(), Piece.detailPartitions(pieces));
    }

    public Scope stored(Collection<Piece> pieces) {
        return new Scope(report.name(), Piece.reportPartitions(pieces));
    }

    /** A FROM clause with the truth of these pieces, and perhaps of others. */
    public String truth(List<Piece> pieces) {
        if (!detail.daysAreIndependent()) {
            return truthByPlainFinal(pieces);
        }
        String truth = "(" + report.truth(detail.rowsOf(Piece.detailPartitions(pieces))) + ")";
        boolean wholeDays = pieces.stream()
                .allMatch(piece -> piece.start()
                                .equals(detail.days().start(piece.sources().firstKey()))
                        && piece.end().equals(detail.days().end(piece.sources().lastKey())));
        return truth + " WHERE " + (wholeDays ? "1" : around(pieces));
    }

    /** Like {@link #truth}, with no shortcut. */
    public String truthByPlainFinal(List<Piece> pieces) {
        return "(" + report.truth(detail.allRows()) + ") WHERE " + around(pieces);
    }

    private String around(List<Piece> pieces) {
        return axis.between(Piece.start(pieces), null) + " AND (" + axis.key() + ") <= "
                + axis.valueAt(Piece.end(pieces));
    }

    /** A FROM clause with these pieces' rows of the report or of a table like it; exactly those for a single piece. */
    public String rowsIn(TableName table, List<Piece> pieces) {
        String range = pieces.size() == 1
                ? axis.between(pieces.get(0).from(), pieces.get(0).to())
                : "1";
        return table.sql() + " WHERE _partition_id IN " + Sql.array(Piece.reportPartitions(pieces)) + " AND " + range;
    }
}
