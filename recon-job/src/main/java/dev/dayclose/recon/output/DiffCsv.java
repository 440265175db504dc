package dev.dayclose.recon.output;

import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvGenerator;
import dev.dayclose.recon.compare.DriftedKey;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** Drifted keys as one CSV table with the columns of all reports. No cell can become a formula in a spreadsheet. */
final class DiffCsv implements DiffOutput {
    private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(\\.[0-9]+)?(e-?[0-9]+)?");
    private static final Pattern FORMULA =
            Pattern.compile("(?s)[\\t\\r\\n].*|[\\s\\p{Z}]*[-=+@\uFF0D\uFF1D\uFF0B\uFF20].*");

    private final CsvGenerator csv;
    private final List<String> keys;
    private final List<String> values;

    DiffCsv(PrintWriter out, List<Columns> reports) throws IOException {
        this.keys = reports.stream()
                .flatMap(report -> report.keys().stream())
                .distinct()
                .toList();
        this.values = reports.stream()
                .flatMap(report -> report.values().stream())
                .distinct()
                .toList();
        // Quotes keep a cell whole where the spreadsheet splits at semicolons or tabs.
        this.csv = CsvFactory.builder()
                .enable(CsvGenerator.Feature.ALWAYS_QUOTE_STRINGS)
                .build()
                .createGenerator(out);

        List<String> heading = new ArrayList<>(List.of("report"));
        keys.forEach(name -> heading.add(name.equals("report") ? "key.report" : name));
        values.forEach(name -> heading.addAll(List.of("found." + name, "truth." + name)));
        write(heading);
    }

    @Override
    public void add(Columns report, DriftedKey key) throws IOException {
        List<String> cells = new ArrayList<>(List.of(report.label().shown().toString()));
        keys.forEach(name -> cells.add(
                report.keys().contains(name) ? Objects.toString(key.key().get(name), "\\N") : ""));
        for (String name : values) {
            cells.add(Objects.toString(key.found().get(name), ""));
            cells.add(Objects.toString(key.truth().get(name), ""));
        }
        write(cells);
    }

    private void write(List<String> cells) throws IOException {
        csv.writeStartArray();
        for (String cell : cells) {
            csv.writeString(
                    FORMULA.matcher(cell).matches() && !NUMBER.matcher(cell).matches() ? "'" + cell : cell);
        }
        csv.writeEndArray();
    }

    @Override
    public void end(List<String> problems) throws IOException {
        csv.flush();
    }
}
