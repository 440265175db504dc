package dev.dayclose.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Main;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/**
 * Follows the tutorial on a new server, and compares what each command prints with the page. Output on any other page
 * must be a copy of the tutorial's.
 */
class TutorialTest {
    private static final Path TUTORIAL = Launched.ROOT.resolve("docs/guides/tutorial.md");
    private static final Pattern SESSION = Pattern.compile("(?ms)^(<!-- numbers vary -->\\n)?```console\\n(.*?)^```$");

    /** A command, which may span lines within quotes, and its output up to the next command. */
    private static final Pattern STEP =
            Pattern.compile("(?ms)^\\$ ((?:[^\"\\n]++|\"[^\"]*+\")++)\\n(.*?)(?=^\\$ |\\z)");

    @Test
    void everyCommandPrintsWhatThePageShows() throws Exception {
        List<MatchResult> sessions =
                SESSION.matcher(Files.readString(TUTORIAL)).results().toList();
        assertThat(sessions).hasSizeGreaterThan(3);
        StringBuilder transcript = new StringBuilder();
        SoftAssertions softly = new SoftAssertions();
        try (TestServer server = TestServer.start(ZoneId.of("UTC"))) {
            for (MatchResult session : sessions) {
                UnaryOperator<String> steady = session.group(1) == null
                        ? String::strip
                        : text -> text.strip()
                                .replaceAll("[0-9]+(\\.[0-9]+)?", "0")
                                .replaceAll(" +", " ");
                for (MatchResult step : STEP.matcher(session.group(2)).results().toList()) {
                    String printed = run(server, step.group(1));
                    transcript.append("$ ").append(step.group(1)).append('\n').append(printed);
                    softly.assertThat(steady.apply(printed)).as(step.group(1)).isEqualTo(steady.apply(step.group(2)));
                }
            }
        } finally {
            Files.writeString(Path.of("target/tutorial.txt"), transcript);
        }
        softly.assertAll();
    }

    private String run(TestServer server, String command) throws Exception {
        if (command.startsWith("sql \"")) {
            String rows = server.query(command.substring("sql \"".length(), command.length() - 1));
            return rows.isEmpty() ? "" : rows + "\n";
        }
        Map<String, String> environment = Map.of(
                "CLICKHOUSE_URL",
                server.url(),
                "CLICKHOUSE_USER",
                server.user(),
                "CLICKHOUSE_PASSWORD",
                server.password());
        if (command.equals("./dayclose tutorial pipeline")) {
            return Tutorial.pipeline(environment) + "\n";
        }
        assertThat(command).startsWith("./dayclose ");
        StringWriter out = new StringWriter();
        String[] arguments = Stream.of(ManualTest.words(command)).skip(1).toArray(String[]::new);
        StringWriter err = new StringWriter();
        int exitCode = Main.execute(arguments, environment, new PrintWriter(out), new PrintWriter(err));
        assertThat(exitCode).as("%s%n%s", command, err).isLessThan(2);
        // Whether check warns of the tutorial's own inserts depends on when the server flushes its query log.
        return out.toString().replaceAll("(?m)^warning .*\\n", "");
    }

    @Test
    void otherPagesShowOnlyTheTutorialsOutput() throws IOException {
        String tutorial = Files.readString(TUTORIAL);
        for (Path page : ManualTest.pages()) {
            SESSION.matcher(Files.readString(page))
                    .results()
                    .flatMap(session -> STEP.matcher(session.group(2)).results())
                    .forEach(step -> assertThat(tutorial.contains(step.group()))
                            .as("%s: %s", page, step.group())
                            .isTrue());
        }
    }
}
