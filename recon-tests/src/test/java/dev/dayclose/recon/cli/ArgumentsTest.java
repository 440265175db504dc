package dev.dayclose.recon.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArgumentsTest {
    private static final TableName EVENTS = new TableName("shop", "events");
    private static final String FILE = """
            # Caf\u00e9 sales
            url: localhost:8123
            password-file: secret
            dry-run: yes
            from: 2026-03-01
            max-change: 20%
            pipeline: loader
            tables:
              shop.events: &own
                row-id: [id, rev]
                dry-run: false
                max-change: 30%
                skip-report: [shop.a, shop.b]
                view-sql: {shop.mv: views/mv.sql}
              shop.clicks:
                <<: *own
                row-id: '*'
              shop.plain:
            """;

    @TempDir
    Path folder;

    private Arguments read(byte[] content, String... typed) throws IOException {
        Path file = Files.write(folder.resolve("dayclose.yaml"), content);
        return Arguments.read(Stream.concat(Stream.of(typed), Stream.of("--config", file.toString()))
                .toArray(String[]::new));
    }

    private Arguments read(String content, String... typed) throws IOException {
        return read(content.getBytes(StandardCharsets.UTF_8), typed);
    }

    @Test
    void aTablesSettingsBeatTheSharedOnesAndTheCommandLineBeatsBoth() throws IOException {
        Arguments run = read(FILE, "run");
        assertThat(run.all())
                .contains(
                        "--dry-run=true",
                        "--max-change=20%",
                        "--from=2026-03-01",
                        "--password-file=" + folder.resolve("secret"))
                .doesNotContain("--pipeline=loader");
        assertThat(run.forTable(EVENTS))
                .contains(
                        "--dry-run=false",
                        "--max-change=30%",
                        "--row-id=id,rev",
                        "--skip-report=shop.a",
                        "--skip-report=shop.b",
                        "--view-sql=shop.mv=" + folder.resolve("views/mv.sql"))
                .doesNotContain("--dry-run=true", "--max-change=20%");
        assertThat(run.forTable(EVENTS.sibling("clicks"))).contains("--row-id=*", "--max-change=30%");
        assertThat(run.listedTables()).extracting(TableName::table).containsExactly("events", "clicks", "plain");

        Arguments typed = read(FILE, "run", "--dry-run", "--day", "yesterday", "--table", "shop.events");
        assertThat(typed.forTable(EVENTS))
                .contains("--row-id=id,rev")
                .doesNotContain("--dry-run=false", "--from=2026-03-01");
        assertThat(typed.listedTables()).isEmpty();
        assertThat(read(FILE, "retire").all()).contains("--pipeline=loader").doesNotContain("--max-change=20%");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aFileSavedOnWindowsReadsTheSame(String encoding) throws IOException {
        String[] expected = read(FILE, "run").forTable(EVENTS);
        byte[] saved = ("\uFEFF" + FILE.replace("\n", "\r\n")).getBytes(Charset.forName(encoding));
        assertThat(read(saved, "run").forTable(EVENTS)).isEqualTo(expected);
    }

    @Test
    void anotherEncodingIsRefused() {
        assertThatThrownBy(() -> read(FILE.getBytes(StandardCharsets.ISO_8859_1), "run"))
                .hasMessageContaining("Save it as UTF-8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            user: a~setle: 5m | line 2: There is no key setle
            tables:~  a.b:~    row_id: id | line 3: There is no key row_id. Write it as row-id
            settle: 10 | line 1: Invalid value for option '--settle'
            user: a~max-change: 0.1 | line 2: Invalid value for option '--max-change'
            dry-run: maybe | line 1: Invalid value
            settle: 1m~settle: 2m | line 2: settle is given twice
            settle: | line 1: settle has no value
            settle: [1m, 2m] | takes one value
            password: s3cret | line 1: The file must hold no password
            url: http://h?password=s3cret | must hold no password
            password: [s3cret | not valid YAML
            row-id: * | put quotes around
            tables:~  events: | line 2: 'events' is not a table
            tables:~  - a.b | line 2: tables must hold lines of the form
            tables:~  a.b:~    html: x | line 3: html cannot differ between tables
            config: other.yaml | There is no key config
            """)
    void aMistakeIsNamedWithItsLine(String lines, String message) {
        assertThatThrownBy(() -> read(lines.replace('~', '\n'), "run"))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("s3cret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            HTTP://Host:8123/Db | http://Host:8123/Db
            JDBC:CH:HTTPS://h | jdbc:ch:https://h
            host:8123 | http://host:8123
            host:8443/db | https://host:8443/db
            [::1]:8123 | http://[::1]:8123
            tcp://host:9000 | tcp://host:9000
            """)
    void aUrlMayBeTypedLoosely(String typed, String url) {
        assertThat(Values.url(typed)).isEqualTo(url);
    }
}
