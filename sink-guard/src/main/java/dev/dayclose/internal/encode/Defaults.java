package dev.dayclose.internal.encode;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.internal.types.ColumnType;
import dev.dayclose.internal.types.Misfit;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides how a null takes its column's default. The format with types has no way to ask for a default, so the sink
 * writes a constant itself, and leaves the column out where the server must compute it.
 */
final class Defaults {
    private static final Pattern NOW = Pattern.compile("now\\(\\)|now64\\((\\d)?\\)");

    private final Statements server;
    private final Target target;
    private final Set<String> neverComputed;
    private final Set<String> placing;
    private @Nullable Volatility volatility;

    /** The columns in {@code neverComputed} take only a default that is constant. */
    Defaults(Statements server, Target target, Set<String> neverComputed) {
        this.server = server;
        this.target = target;
        this.neverComputed = neverComputed;
        this.placing = target.inputsOf(target.local().partitionKey() + " " + target.shardingKey(), any -> true).stream()
                .map(Column::name)
                .collect(toSet());
    }

    /** What the encoder does in place of writing a value. It may throw {@link Misfit}. */
    Consumer<EncodedRow> whenNull(RowLayout.Slot slot) {
        Column column = slot.columns().get(0);
        ColumnType type = slot.type();
        // The server gives an EPHEMERAL column without a default the zero of its type in this way.
        if (type.holdsNull()
                || slot.isNested()
                || column.defaultExpression().isEmpty()
                || column.defaultExpression().startsWith("defaultValueOfTypeName(")) {
            return row -> type.writeNull(row.bytes());
        }
        byte[] constant = isConstant(column) ? evaluate(column) : null;
        if (constant != null) {
            return row -> row.bytes().put(constant);
        }
        if (neverComputed.contains(column.name())) {
            return refusal(column, "a change log needs the value itself to find the row again");
        }
        if (placing.contains(column.name()) && volatileFunction(column).isPresent()) {
            return clock(column, type)
                    .orElseGet(() -> refusal(
                            column, "it could put a retry into another partition or shard, where it counts twice"));
        }
        Consumer<EncodedRow> omit = row -> row.omitted().set(row.fieldsEnded());
        // Where the order of a key's rows matters, each change between a null and a value would end an insert.
        return target.dependsOnOrder() ? clock(column, type).orElse(omit) : omit;
    }

    /** Every name in it is a function that always gives the same result. RowBinary's JSON depends on settings. */
    private boolean isConstant(Column column) {
        Tokens tokens = Tokens.of(column.defaultExpression());
        return IntStream.range(0, tokens.size()).noneMatch(i -> isVariable(tokens.at(i), tokens.at(i + 1)))
                && !column.type().matches("(?s).*(JSON|Dynamic).*")
                && volatileFunction(column).isEmpty();
    }

    private static boolean isVariable(Token token, Token next) {
        return token.isName() && !next.is("(") && !token.is("true") && !token.is("false");
    }

    /** In the column's default, and in the defaults of the columns that it reads. */
    private Optional<String> volatileFunction(Column column) {
        String expressions = column.defaultExpression()
                + target.inputsOf(column.defaultExpression(), any -> true).stream()
                        .map(input -> " " + input.defaultExpression())
                        .collect(joining());
        if (Tokens.of(expressions).calls().isEmpty()) {
            return Optional.empty();
        }
        if (volatility == null) {
            volatility = new Volatility(server);
        }
        return volatility.firstIn(expressions);
    }

    /** Null if the server will not compute it, as with a default that is meant to throw. */
    private byte @Nullable [] evaluate(Column column) {
        Query query = Query.of("SELECT hex(formatRowNoNewline('RowBinary', " + column.definition() + ")) AS bytes");
        try {
            return HexFormat.of().parseHex(server.one(query).text("bytes"));
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            return null;
        }
    }

    /** Read by the sink, the time is stored with the batch, and is the same in every retry. */
    private Optional<Consumer<EncodedRow>> clock(Column column, ColumnType type) {
        Matcher now = NOW.matcher(column.defaultExpression());
        if (type.family() == ColumnType.Family.DATE
                && column.defaultExpression().equals("today()")) {
            return Optional.of(row -> type.write(LocalDate.now(target.serverZone()), row.bytes()));
        }
        if (type.family() != ColumnType.Family.DATE_TIME || !now.matches()) {
            return Optional.empty();
        }
        boolean millis = now.group().startsWith("now64")
                && !column.baseType().matches("DateTime(\\(.*)?|DateTime64\\([0-2].*")
                && (now.group(1) == null || Integer.parseInt(now.group(1)) >= 3);
        return Optional.of(row -> {
            long time = Instant.now().toEpochMilli();
            type.write(Instant.ofEpochMilli(millis ? time : time - time % 1000), row.bytes());
        });
    }

    private static Consumer<EncodedRow> refusal(Column column, String why) {
        return row -> {
            throw new Misfit(
                    "the value is null, and cannot take the default " + column.defaultExpression() + ", since " + why);
        };
    }
}
