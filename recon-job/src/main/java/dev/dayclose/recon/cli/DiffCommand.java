package dev.dayclose.recon.cli;

import dev.dayclose.engine.options.DayName;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.command.DayDiff;
import dev.dayclose.recon.command.Failure;
import dev.dayclose.recon.output.DiffOutput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "diff",
        description = "List every drifted key of one day, and change nothing. SELECT and SHOW are enough.",
        footerHeading = "%nExample:%n",
        footer = "  dayclose diff --table shop.events --day 2026-03-08 --format csv > keys.csv")
final class DiffCommand extends Subcommand {
    private static final int KEYS_BETWEEN_FLUSHES = 1000;

    private enum Form {
        TABLE,
        CSV,
        JSON
    }

    @Option(names = "--day", required = true, paramLabel = "DAY", description = "2026-03-08, 20260308 or yesterday.")
    private DayName day;

    @Option(
            names = "--format",
            paramLabel = "table|csv|json",
            defaultValue = "table",
            description = "Default: ${DEFAULT-VALUE}.")
    private Form format;

    @Mixin
    private ReportChoice reports;

    @Mixin
    private ScanOptions scans;

    private final List<String> problems = new ArrayList<>();
    private int exitCode;
    private long keys;

    @Override
    public Integer call() throws IOException {
        Tables<DiffCommand> tables = Tables.of(this, DiffCommand.class);
        List<DayDiff> diffs = tables.each(choice -> Optional.of(prepare(tables, choice)), this::failed).stream()
                .flatMap(Optional::stream)
                .toList();
        for (DayDiff diff : diffs) {
            diff.notes().forEach(note -> err().println("Note: " + note));
            diff.problems().forEach(problem -> problem(Failure.NEEDS_A_PERSON, problem));
        }
        DiffOutput output = switch (format) {
            case TABLE -> DiffOutput.table(out(), main.colour());
            case CSV ->
                DiffOutput.csv(
                        out(),
                        diffs.stream()
                                .flatMap(diff -> diff.reports().stream())
                                .map(DiffCommand::columns)
                                .toList());
            case JSON -> DiffOutput.json(out());
        };
        try {
            diffs.forEach(diff -> diff.reports().forEach(report -> list(diff, report, output)));
        } catch (CancellationException e) {
            if (!out().checkError()) {
                throw e;
            }
        }
        output.end(problems);
        return Math.max(exitCode, keys > 0 ? Failure.NEEDS_A_PERSON : 0);
    }

    private DayDiff prepare(Tables<DiffCommand> tables, Tables.Choice<DiffCommand> choice) {
        DiffCommand own = choice.options();
        try (Wiring table = new Wiring(Target.discover(
                tables.access(own.scans.limits(own.connection)), choice.address(), own.reports.options(List.of())))) {
            return DayDiff.prepare(table, own.day, own.reports.flags());
        }
    }

    private void list(DayDiff diff, DayDiff.ReportDiff report, DiffOutput output) {
        DiffOutput.Columns columns = columns(report);
        Failure.Policy.RECORD.attempt(
                report.label().shown(),
                () -> {
                    diff.list(report, key -> {
                        try {
                            output.add(columns, key);
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                        if (++keys % KEYS_BETWEEN_FLUSHES == 0 && out().checkError()) {
                            throw new CancellationException("The reader of standard output has gone.");
                        }
                    });
                    return Optional.empty();
                },
                this::failed);
    }

    private static DiffOutput.Columns columns(DayDiff.ReportDiff report) {
        return new DiffOutput.Columns(
                report.label(), report.keyNames(), report.keys().columnNames());
    }

    private Optional<DayDiff> failed(Failure failure) {
        problem(failure.exitCode(), failure.sentence());
        return Optional.empty();
    }

    private void problem(int code, String sentence) {
        problems.add(sentence);
        exitCode = Math.max(exitCode, Main.complain(err(), code, sentence));
    }
}
