package dev.dayclose.recon.cli;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.schema.Discovery;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say which reports are compared, and how. */
final class ReportChoice {
    @Option(
            names = "--report",
            paramLabel = "DB.TABLE",
            description = "Only this report, or the report of this view. Repeatable.")
    private List<TableName> only = new ArrayList<>();

    @Option(
            names = "--skip-report",
            paramLabel = "DB.TABLE",
            description = "Leave out this report, or the report of this view. Repeatable.")
    private List<TableName> skipped = new ArrayList<>();

    @Option(
            names = "--accept-history-rewrite",
            description = "Accept a view with a JOIN, a dictionary or another table, although it reads today's values.")
    private boolean acceptHistoryRewrite;

    @Option(
            names = "--allow-full-scan",
            description = "Read the whole table under FINAL where a row can move between days.")
    private boolean allowFullScan;

    @Mixin
    private SharedOptions.ViewSql viewSql;

    @Option(
            names = "--float-tolerance",
            paramLabel = "RATIO",
            defaultValue = "1e-9",
            description = "How far float sums may differ. Default: ${DEFAULT-VALUE}.")
    private double floatTolerance;

    Set<RunOptions.Flag> flags() {
        return allowFullScan ? Set.of(RunOptions.Flag.ALLOW_FULL_SCAN) : Set.of();
    }

    /** A report that is skipped for one of the tables that feed it is skipped for all. */
    ReportOptions options(List<ReportChoice> others) {
        if (!(floatTolerance >= 0 && floatTolerance < 1)) {
            throw new ConfigurationException(
                    "--float-tolerance is " + floatTolerance + ", but must be from 0 to below 1, such as 1e-9.");
        }
        return new ReportOptions(
                viewSql.read(),
                Set.copyOf(only),
                Stream.concat(Stream.of(this), others.stream())
                        .flatMap(each -> each.skipped.stream())
                        .collect(toSet()),
                acceptHistoryRewrite ? Discovery.OutsideInput.ACCEPT : Discovery.OutsideInput.HOLD,
                floatTolerance);
    }
}
