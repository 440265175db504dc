package dev.dayclose.recon.cli;

import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.command.EachShard;
import dev.dayclose.recon.command.Failure;
import java.io.PrintWriter;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Function;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/** What all commands have in common. {@link #call()} returns the exit code. */
abstract class Subcommand implements Callable<Integer> {
    @Mixin
    ConnectionOptions connection;

    @ParentCommand
    Main main;

    @Spec
    private CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    PrintWriter err() {
        return spec.commandLine().getErr();
    }

    /** Makes a change for each table, with the options as they are for that table, and prints the lines that it gives. */
    <C extends Subcommand> int report(Class<C> type, BiFunction<Wiring, C, List<String>> action) {
        return report(type, own -> ReportOptions.NAMES_ONLY, action);
    }

    /** The same for a command that needs to understand the reports. */
    <C extends Subcommand> int report(
            Class<C> type, Function<C, ReportOptions> reports, BiFunction<Wiring, C, List<String>> action) {
        return Collections.max(Tables.of(type.cast(this), type)
                .open(
                        reports,
                        (table, own) -> {
                            EachShard.prepareToWrite(table);
                            action.apply(table, own).forEach(out()::println);
                            return 0;
                        },
                        this::complain));
    }

    /** Prints why a table was left out, and returns its exit code. */
    int complain(Failure failure) {
        return Main.complain(err(), failure.exitCode(), failure.sentence());
    }
}
