package dev.dayclose.recon.output;

import dev.dayclose.engine.result.ReportLabel;
import dev.dayclose.recon.compare.DriftedKey;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;

/** Prints drifted keys as they arrive, so that their number is not limited by memory. */
public interface DiffOutput {
    /** A report and the names of its key and of its compared columns. */
    record Columns(ReportLabel label, List<String> keys, List<String> values) {}

    void add(Columns report, DriftedKey key) throws IOException;

    /** Completes the document. */
    void end(List<String> problems) throws IOException;

    static DiffOutput table(PrintWriter out, TextOutput.Colour colour) {
        return new DiffTable(out, colour);
    }

    static DiffOutput csv(PrintWriter out, List<Columns> reports) throws IOException {
        return new DiffCsv(out, reports);
    }

    static DiffOutput json(PrintWriter out) throws IOException {
        return new DiffJson(out);
    }
}
