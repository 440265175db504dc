package dev.dayclose.demo;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.cli.Main;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** The manual's code compiles, its command lines parse, and its links lead somewhere. */
class ManualTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\\n(.*?)^ *```$");
    private static final Pattern COMMAND = Pattern.compile(
            "(?m)(?:^\\s*(?:\\$ )?(?:[A-Z_]+=\\S+ +)*(?:\\S*/)?dayclose|--rm dayclose|recon-job\\S*\\.jar) +([a-z-][^#|>\\n]*)");
    private static final Pattern WORD = Pattern.compile("'([^']*)'|\"([^\"]*)\"|(\\S+)");

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.walk(Launched.ROOT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of("README.md", "CONTRIBUTING.md").map(Launched.ROOT::resolve),
                            docs.filter(page -> page.toString().endsWith(".md")).sorted())
                    .toList();
        }
    }

    @Test
    void theReadmesJavaCompiles(@TempDir Path directory) throws IOException {
        List<String> snippets = blocks(Files.readString(Launched.ROOT.resolve("README.md")), "java");
        assertThat(snippets).isNotEmpty();
        for (String snippet : snippets) {
            Map<Boolean, String> parts = snippet.lines()
                    .collect(Collectors.partitioningBy(line -> line.startsWith("import "), joining("\n")));
            Path source = Files.writeString(
                    directory.resolve("Snippet.java"), parts.get(true) + """

                    import org.apache.flink.api.connector.sink2.Sink;
                    class Snippet {
                        void wire() {
                    """ + parts.get(false) + "\n}}");
            ByteArrayOutputStream errors = new ByteArrayOutputStream();
            int result = ToolProvider.getSystemJavaCompiler()
                    .run(
                            null,
                            errors,
                            errors,
                            "-proc:none",
                            "-cp",
                            System.getProperty("java.class.path"),
                            source.toString());
            assertThat(result).as(errors.toString(StandardCharsets.UTF_8)).isZero();
        }
    }

    @Test
    void everyCommandLineParses() throws IOException {
        List<String> lines = new ArrayList<>();
        for (Path page : pages()) {
            for (String block : blocks(Files.readString(page), "sh|bash|shell|console|")) {
                COMMAND.matcher(block.replace("\\\n", " "))
                        .results()
                        .forEach(match -> lines.add(match.group(1).strip()));
            }
        }
        lines.removeIf(line -> line.equals("demo") || line.matches("(bench|tutorial)\\b.*"));
        assertThat(lines)
                .isNotEmpty()
                .allSatisfy(
                        line -> assertThat(Main.parser().parseArgs(words(line)).errors())
                                .isEmpty());
    }

    /** In running text a command may leave out what it requires, and may have a placeholder for a value. */
    @ParameterizedTest
    @MethodSource("pages")
    void commandsInRunningTextNameRealOptions(Path page) throws IOException {
        Map<String, CommandLine> commands = Main.parser().getSubcommands();
        Matcher mention = Pattern.compile("`(?:\\./|bin/)?dayclose (?!demo|bench|tutorial)([a-z]+)([^`]*)`")
                .matcher(prose(page));
        while (mention.find()) {
            assertThat(commands).containsKey(mention.group(1));
            assertThat(commands.get(mention.group(1))
                            .getCommandSpec()
                            .optionsMap()
                            .keySet())
                    .containsAll(Pattern.compile("--[a-z-]+")
                            .matcher(mention.group(2))
                            .results()
                            .map(MatchResult::group)
                            .toList());
        }
    }

    @Test
    void theReferenceNamesEveryCommandAndEveryOptionOfARun() throws IOException {
        Map<String, CommandLine> commands = Main.parser().getSubcommands();
        assertThat(Files.readString(Launched.ROOT.resolve("docs/cli.md")))
                .contains(Stream.concat(
                                commands.keySet().stream(),
                                commands.get("run").getCommandSpec().options().stream()
                                        .map(OptionSpec::longestName))
                        .map(name -> "`" + name)
                        .toList());
    }

    @Test
    void everyOutcomeAndEveryCauseIsExplained() throws IOException {
        assertThat(Files.readString(Launched.ROOT.resolve("docs/outcomes.md")))
                .contains(Stream.of(Outcome.values())
                        .map(outcome -> "| `" + outcome.label() + "` |")
                        .toList());
        assertThat(Files.readString(Launched.ROOT.resolve("docs/guides/drift.md")))
                .contains(Stream.of(Cause.Kind.values())
                        .map(cause -> "| `" + cause.label() + "` |")
                        .toList());
    }

    @Test
    void theCronJobAndComposeReadTheirConfigFiles(@TempDir Path folder) throws IOException {
        List<JsonNode> resources = new ArrayList<>();
        new Load(LoadSettings.builder().build())
                .loadAllFromString(Files.readString(Launched.ROOT.resolve("deploy/kubernetes/cronjob.yaml")))
                .forEach(resource -> resources.add(new ObjectMapper().valueToTree(resource)));
        assertThat(resources.get(1).findPath("args").valueStream().map(JsonNode::asText))
                .containsExactly("run", "--config=/config/dayclose.yaml");
        Path mounted = Files.writeString(
                folder.resolve("dayclose.yaml"),
                resources.get(0).at("/data/dayclose.yaml").asText());
        List<Path> files = new ArrayList<>(List.of(mounted, Launched.ROOT.resolve("deploy/compose/dayclose.yaml")));
        for (Path page : pages()) {
            for (String block : blocks(Files.readString(page), "yaml")) {
                if (block.startsWith("# dayclose.yaml")) {
                    files.add(Files.writeString(folder.resolve(files.size() + ".yaml"), block));
                }
            }
        }
        for (Path file : files) {
            // The whole file has been checked by the time that this option is, and no server has been asked.
            StringWriter err = new StringWriter();
            Main.execute(
                    new String[] {"run", "--config", file.toString(), "--parallelism", "0"},
                    Map.of(),
                    new PrintWriter(new StringWriter()),
                    new PrintWriter(err));
            assertThat(err.toString()).contains("--parallelism is 0");
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void linksResolve(Path page) throws IOException {
        Matcher link =
                Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)").matcher(prose(page));
        while (link.find()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (link.group(2) != null) {
                assertThat(prose(target)
                                .lines()
                                .filter(line -> line.startsWith("#"))
                                .map(heading -> heading.toLowerCase(Locale.ROOT)
                                        .replaceAll("^#+ |[^\\w -]", "")
                                        .replace(' ', '-')))
                        .contains(link.group(2));
            }
        }
    }

    @Test
    void theReadmeListsEveryPage() throws IOException {
        assertThat(Files.readString(Launched.ROOT.resolve("README.md")))
                .contains(pages().stream()
                        .skip(1)
                        .map(page -> "(" + Launched.ROOT.relativize(page) + ")")
                        .toList());
    }

    private static String prose(Path page) throws IOException {
        return BLOCK.matcher(Files.readString(page)).replaceAll("");
    }

    private static List<String> blocks(String page, String languages) {
        return BLOCK.matcher(page)
                .results()
                .filter(block -> block.group(1).matches(languages))
                .map(block -> block.group(2))
                .toList();
    }

    static String[] words(String line) {
        return WORD.matcher(line)
                .results()
                .map(word -> Objects.requireNonNullElse(
                        word.group(1), Objects.requireNonNullElse(word.group(2), word.group())))
                .toArray(String[]::new);
    }
}
