package dev.dayclose.guard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.check.Code;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
    private static final String AROUND = """
            import dev.dayclose.guard.*;
            import java.util.Map;
            import org.apache.flink.api.connector.sink2.*;
            import org.apache.flink.connector.jdbc.JdbcStatementBuilder;
            import org.apache.flink.connector.jdbc.core.datastream.sink.JdbcSink;
            import org.apache.flink.streaming.api.datastream.DataStream;

            class Snippets {
                record Event(long settleMillis, long id, java.time.Instant time, java.math.BigDecimal amount) {}
                record MyHttpSink(String url, String user, String password, Map<String, String> settings) implements Sink<Event> {
                    public SinkWriter<Event> createWriter(WriterInitContext context) { return null; }
                }
                void all(DataStream<Event> stream, GuardedSinkBuilder<Event> builder, String password, String insert, JdbcStatementBuilder<Event> binder) {
                    @SNIPPETS@
                }
            }""";

    private static String page(String name) throws IOException {
        return Files.readString(Path.of("../docs", name));
    }

    @Test
    void theJavaInTheSinksPagesCompiles(@TempDir Path directory) throws IOException {
        List<String> blocks = Pattern.compile("(?<!<!-- not compiled -->\n)```java\n(.*?)```", Pattern.DOTALL)
                .matcher(page("guard.md") + page("exactly-once.md") + page("sink-types.md"))
                .results()
                .map(block -> "{" + block.group(1) + "}")
                .toList();
        Path source = Files.writeString(
                directory.resolve("Snippets.java"), AROUND.replace("@SNIPPETS@", String.join("\n", blocks)));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();

        int exit = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, "-proc:none", source.toString());
        assertThat(blocks).isNotEmpty();
        assertThat(exit).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    @Test
    void everyOptionIsDescribed() throws IOException {
        assertThat(page("guard.md") + page("exactly-once.md") + page("sink-types.md"))
                .contains(Arrays.stream(GuardedSinkBuilder.class.getMethods())
                        .filter(method -> method.getReturnType() == GuardedSinkBuilder.class)
                        .map(Method::getName)
                        .filter(name -> !name.equals("setRowFormat"))
                        .map(name -> "`" + name + "`")
                        .toList());
    }

    @Test
    void everyCheckIsListedWithWhetherItCanBeWaived() throws IOException {
        String page = page("checks.md");
        for (Code code : Code.values()) {
            assertThat(page)
                    .containsPattern(
                            "(?m)^\\| `" + code.label() + "` .* \\| " + (code.isWaivable() ? "yes" : "no") + " \\|$");
        }
    }
}
