package dev.dayclose.recon.cli;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.options.DayName;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.recon.command.Failure;
import dev.dayclose.recon.job.ReconJob;
import dev.dayclose.recon.output.TextOutput;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command line. Every failure ends as one line on standard error and one of the documented exit codes. */
@Command(
        name = "dayclose",
        description = "Keeps ClickHouse reports equal to their detail table.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        subcommands = {
            RunCommand.class,
            DiffCommand.class,
            StatusCommand.class,
            CheckCommand.class,
            CloseCommand.class,
            RetireCommand.class,
            UndoCommand.class,
            FreezeCommand.class,
            ReleaseCommand.class,
            PurgeCommand.class
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  export CLICKHOUSE_URL=http://localhost:8123 CLICKHOUSE_USER=dayclose_job CLICKHOUSE_PASSWORD=...",
            "  dayclose run --table shop.events --dry-run",
            "  dayclose run --help",
            "",
            "Exit codes: 0 all is well, 1 something needs a person, 2 wrong usage or configuration, 3 an error."
        })
public final class Main {

    private final Map<String, String> environment;
    private final TextOutput.Colour colour;
    private Arguments arguments = Arguments.withoutFile();

    private Main(Map<String, String> environment, TextOutput.Colour colour) {
        this.environment = environment;
        this.colour = colour;
    }

    public static void main(String[] args) {
        PrintWriter out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
        StringWriter complaint = new StringWriter();
        boolean terminal = CommandLine.Help.Ansi.AUTO.enabled();
        Main main = new Main(System.getenv(), terminal ? TextOutput.Colour.ON : TextOutput.Colour.OFF);
        int exitCode = main.execute(args, out, new PrintWriter(complaint));
        System.err.print(complaint);
        // The JVM may be a JobManager, which must not be ended.
        if (!ReconJob.isUnattended()) {
            System.exit(exitCode);
        }
        if (exitCode != 0) {
            throw new IllegalStateException(complaint.toString().strip());
        }
    }

    /** Runs a command in this JVM and returns its exit code. */
    public static int execute(String[] args, Map<String, String> environment, PrintWriter out, PrintWriter err) {
        return new Main(environment, TextOutput.Colour.OFF).execute(args, out, err);
    }

    /** The parser, for checking a command line without running it. */
    public static CommandLine parser() {
        return parser(Map.of());
    }

    static CommandLine parser(Map<String, String> environment) {
        return new Main(environment, TextOutput.Colour.OFF).commandLine();
    }

    private CommandLine commandLine() {
        CommandLine line = new CommandLine(this)
                .registerConverter(Duration.class, converter(Values::duration))
                .registerConverter(DayName.class, converter(DayName::parse))
                .registerConverter(Values.Size.class, converter(Values::size))
                .registerConverter(Values.Share.class, converter(Values::share))
                .registerConverter(RepairMethod.class, converter(Values::method))
                .registerConverter(ZoneId.class, converter(Values::zone))
                .registerConverter(TableName.class, converter(Values::table))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setUsageHelpWidth(110)
                .setUsageHelpLongOptionsMaxWidth(32)
                .setColorScheme(CommandLine.Help.defaultColorScheme(
                        colour == TextOutput.Colour.ON ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF));
        line.getSubcommands()
                .values()
                .forEach(command -> command.getCommandSpec()
                        .usageMessage()
                        .sortOptions(false)
                        .abbreviateSynopsis(true));
        return line;
    }

    private static <T> CommandLine.ITypeConverter<T> converter(Function<String, T> read) {
        return text -> {
            try {
                return read.apply(text);
            } catch (ConfigurationException e) {
                throw new CommandLine.TypeConversionException(e.getMessage());
            }
        };
    }

    private int execute(String[] args, PrintWriter out, PrintWriter err) {
        if (Arrays.stream(args).anyMatch(arg -> arg.matches("(--password|-p)(=.*)?"))) {
            return fail(err, ConnectionOptions.passwordOnCommandLine());
        }
        int exitCode;
        try {
            arguments = Arguments.read(args);
            exitCode = commandLine()
                    .setOut(out)
                    .setErr(err)
                    .setParameterExceptionHandler((e, given) -> complain(
                            err,
                            Failure.USAGE,
                            usageProblem(e) + " See: "
                                    + e.getCommandLine().getCommandSpec().qualifiedName() + " --help"))
                    .setExecutionExceptionHandler((e, line, parsed) -> fail(err, e))
                    .execute(arguments.all());
        } catch (ConfigurationException e) {
            exitCode = fail(err, e);
        } catch (VirtualMachineError | LinkageError e) {
            exitCode = complain(err, Failure.ERROR, e.toString());
        }
        out.flush();
        return exitCode;
    }

    /** A stray argument may be a secret, so only an option's name is repeated. */
    private static String usageProblem(CommandLine.ParameterException e) {
        if (e instanceof CommandLine.UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String first = unmatched.getUnmatched().get(0);
            if (first.equals("--allow-gap")) {
                return "There is no option --allow-gap any more, since no repair leaves a gap. Remove it.";
            }
            if (first.startsWith("-")) {
                return "There is no option " + first.replaceFirst("(?s)=.*", "") + ".";
            }
            return e.getCommandLine().getParent() == null
                    ? "There is no such command."
                    : "An argument belongs to no option.";
        }
        return String.valueOf(e.getMessage()).replaceFirst("\\.?$", ".");
    }

    private static int fail(PrintWriter err, Exception e) {
        LoggerFactory.getLogger(Main.class).debug("The command failed.", e);
        return complain(err, Failure.exitCodeOf(e), Objects.toString(e.getMessage(), e.toString()));
    }

    static int complain(PrintWriter err, int exitCode, String message) {
        err.println("dayclose: " + message.replaceAll("\\p{Cc}+", " "));
        err.flush();
        return exitCode;
    }

    Arguments arguments() {
        return arguments;
    }

    /** Another instance of the command, with these arguments. */
    Object parse(String[] args) {
        return commandLine().parseArgs(args).subcommand().commandSpec().userObject();
    }

    Map<String, String> environment() {
        return environment;
    }

    TextOutput.Colour colour() {
        return colour;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "dayclose " + Objects.toString(Main.class.getPackage().getImplementationVersion(), "(not packaged)")
            };
        }
    }
}
