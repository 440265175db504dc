package dev.dayclose.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;

/** The variables and resources that configure test servers. */
final class Environment {
    private Environment() {}

    static Optional<String> get(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    /** Where downloaded engines are kept. */
    static Path cache() {
        return get("XDG_CACHE_HOME")
                .map(Path::of)
                .orElse(Path.of(System.getProperty("user.home"), ".cache"))
                .resolve("dayclose")
                .toAbsolutePath();
    }

    /** Where embedded engines keep their data. */
    static Path temporary() {
        return Path.of(get("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
    }

    static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(Environment.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
