package dev.dayclose.recon.cli;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.result.RepairMethod;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the values of options. Each refusal shows the right form. */
final class Values {
    private static final Map<String, ChronoUnit> TIME_UNITS = Map.of(
            "ms",
            ChronoUnit.MILLIS,
            "s",
            ChronoUnit.SECONDS,
            "m",
            ChronoUnit.MINUTES,
            "min",
            ChronoUnit.MINUTES,
            "h",
            ChronoUnit.HOURS,
            "d",
            ChronoUnit.DAYS);
    private static final Pattern TIME = Pattern.compile("([0-9]{1,6}) ?(ms|min|s|m|h|d)");

    record Size(long bytes) {}

    /** A share from 0 to 1. */
    record Share(BigDecimal value) {}

    private Values() {}

    static Duration duration(String text) {
        String lower = text.strip().toLowerCase(Locale.ROOT);
        if (!lower.equals("0") && !lower.matches("(?:" + TIME + " ?)+")) {
            throw new ConfigurationException("'" + text + "' is not a duration. Write 30s, 10m, 1h30m or 35d.");
        }
        return TIME.matcher(lower)
                .results()
                .map(part -> Duration.of(
                        Long.parseLong(part.group(1)), Objects.requireNonNull(TIME_UNITS.get(part.group(2)))))
                .reduce(Duration.ZERO, Duration::plus);
    }

    /** K, M, G and T are powers of 1024, with or without B or iB. */
    static Size size(String text) {
        Matcher size = Pattern.compile("([0-9]{1,13}(?:\\.[0-9]+)?) ?(?:([KMGT])I?)?B?")
                .matcher(text.strip().toUpperCase(Locale.ROOT));
        double bytes = size.matches()
                ? Double.parseDouble(size.group(1))
                        * Math.pow(1024, size.group(2) == null ? 0 : "KMGT".indexOf(size.group(2)) + 1)
                : 0;
        if (bytes < 1 << 20 || bytes > 1L << 50) {
            throw new ConfigurationException("'" + text + "' is not a size of 1MiB or more. Write 512MiB or 4GiB.");
        }
        return new Size((long) bytes);
    }

    /** The sign is required, since 1 could mean 1% or all. */
    static Share share(String text) {
        Matcher percent = Pattern.compile("([0-9]+(?:\\.[0-9]+)?) ?%").matcher(text.strip());
        if (!percent.matches() || new BigDecimal(percent.group(1)).compareTo(BigDecimal.valueOf(100)) > 0) {
            throw new ConfigurationException("'" + text + "' is not a share. Write 0% to 100%, with the sign.");
        }
        return new Share(new BigDecimal(percent.group(1)).movePointLeft(2));
    }

    static RepairMethod method(String text) {
        return Stream.of(RepairMethod.UPDATE, RepairMethod.REPLACE_PARTITION)
                .filter(method -> method.label().equalsIgnoreCase(text.strip().replaceAll("[_ ]", "-")))
                .findFirst()
                .orElseThrow(() -> new ConfigurationException(
                        "'" + text + "' is not a method. Write update or replace-partition."));
    }

    static TableName table(String text) {
        return TableName.parse(text)
                .orElseThrow(() -> new ConfigurationException("'" + text
                        + "' is not a table. Write DATABASE.TABLE, with `backticks` around a name that has a dot."));
    }

    /** Names with commas between them. Backticks keep a comma within a name. */
    static List<String> columns(String option, String text) {
        List<String> names = Tokens.of(text).split().stream().map(Tokens::shown).toList();
        if (names.isEmpty() || names.contains("")) {
            throw new ConfigurationException(
                    option + " is '" + text + "', which leaves a name empty. Write the columns as A,B.");
        }
        return names;
    }

    static String column(String option, String text) {
        List<String> names = columns(option, text);
        if (names.size() > 1) {
            throw new ConfigurationException(option + " names " + names.size() + " columns. Give one.");
        }
        return names.get(0);
    }

    /** A scheme may be in any case. Without one, the ports 443 and 8443 mean https, and all others http. */
    static String url(String text) {
        String url = Pattern.compile("(?i)(^|,\\s*)(jdbc:(clickhouse|ch):(https?:)?|https?:)(?=//)")
                .matcher(text.strip())
                .replaceAll(scheme -> scheme.group().toLowerCase(Locale.ROOT));
        return url.matches("(?s)([^/?]*://|//|jdbc:).*")
                ? url
                : (url.matches("(?s)[^/?]*:8?443([/?].*)?") ? "https://" : "http://") + url;
    }

    static ZoneId zone(String text) {
        return ZoneId.getAvailableZoneIds().stream()
                .filter(text.strip()::equalsIgnoreCase)
                .findFirst()
                .map(ZoneId::of)
                .orElseThrow(() -> new ConfigurationException(
                        "'" + text + "' is not a time zone. Write its name, such as UTC or Europe/Berlin."));
    }

    static int positive(String option, int value) {
        if (value < 1) {
            throw new ConfigurationException(option + " is " + value + ", but must be 1 or more.");
        }
        return value;
    }

    static Duration atLeastASecond(String option, Duration value) {
        if (value.toSeconds() < 1) {
            throw new ConfigurationException(option + " must be 1s or more.");
        }
        return value;
    }

    /** UTF-8, or whatever its byte order mark says. */
    static String file(String option, Path path) {
        try (Reader file = new org.yaml.snakeyaml.reader.UnicodeReader(Files.newInputStream(path))) {
            StringWriter text = new StringWriter();
            file.transferTo(text);
            return text.toString();
        } catch (java.nio.charset.CharacterCodingException e) {
            throw new ConfigurationException(option + " " + path + " is not UTF-8 text. Save it as UTF-8.");
        } catch (IOException e) {
            throw new ConfigurationException(
                    option + " " + path + " cannot be read. Check the path and its permissions.");
        }
    }
}
