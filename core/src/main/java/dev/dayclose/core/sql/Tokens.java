package dev.dayclose.core.sql;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A run of SQL tokens. It knows quotes, comments and brackets but no grammar, which is enough for text that the server
 * has formatted. "Top level" means outside every bracket of this run.
 */
public record Tokens(List<Token> list) {
    private static final Token END = new Token(Token.Kind.SYMBOL, "", false);
    private static final Pattern NEXT = Pattern.compile("""
            (?<skip>\\s+|--[^\\n]*|\\#[ !][^\\n]*|/\\*.*?\\*/)
            |(?<STRING>'(?:[^'\\\\]++|\\\\.|'')*+')
            |(?<QUOTED>`(?:[^`\\\\]++|\\\\.|``)*+`|"(?:[^"\\\\]++|\\\\.|"")*+")
            |(?<NUMBER>[0-9]\\w*(?:\\.[0-9]\\w*)?)
            |(?<WORD>[\\p{L}_][\\p{L}\\w$]*)
            |.""", Pattern.COMMENTS | Pattern.DOTALL);

    public static Tokens of(String sql) {
        List<Token> tokens = new ArrayList<>();
        Matcher match = NEXT.matcher(sql);
        boolean spaced = false;
        while (match.find()) {
            boolean skipped = match.group("skip") != null;
            if (!skipped) {
                tokens.add(new Token(kindOf(match), match.group(), spaced));
            }
            spaced = skipped;
        }
        return new Tokens(tokens);
    }

    private static Token.Kind kindOf(Matcher match) {
        if (match.group("STRING") != null) {
            return Token.Kind.STRING;
        }
        if (match.group("QUOTED") != null) {
            return Token.Kind.QUOTED_NAME;
        }
        if (match.group("NUMBER") != null) {
            return Token.Kind.NUMBER;
        }
        return match.group("WORD") != null ? Token.Kind.WORD : Token.Kind.SYMBOL;
    }

    public int size() {
        return list.size();
    }

    /** The token at an index; beyond either end, one that matches nothing. */
    public Token at(int index) {
        return index >= 0 && index < size() ? list.get(index) : END;
    }

    public Tokens slice(int from, int to) {
        return new Tokens(list.subList(from, to));
    }

    public Tokens from(int index) {
        return slice(Math.min(index, size()), size());
    }

    public boolean matches(int index, String... words) {
        return IntStream.range(0, words.length).allMatch(i -> at(index + i).is(words[i]));
    }

    /** The first top-level index of these consecutive words, or -1. */
    public int find(String... words) {
        int depth = 0;
        for (int i = 0; i < size(); i++) {
            if (depth == 0 && matches(i, words)) {
                return i;
            }
            depth += at(i).nesting();
        }
        return -1;
    }

    /** Everything before the first of these keywords at top level. */
    public Tokens until(String... keywords) {
        return slice(
                0,
                Arrays.stream(keywords)
                        .mapToInt(this::find)
                        .filter(i -> i >= 0)
                        .min()
                        .orElse(size()));
    }

    /** The index of the bracket that closes the one at {@code open}. */
    public int closing(int open) {
        int depth = 0;
        for (int i = open; i < size(); i++) {
            depth += at(i).nesting();
            if (depth == 0) {
                return i;
            }
        }
        return size();
    }

    /** What stands between the bracket at {@code open} and its partner. */
    public Tokens inside(int open) {
        return slice(open + 1, closing(open));
    }

    /** Without the brackets, if any, that stand around all of it. */
    public Tokens unwrapped() {
        return at(0).is("(") && closing(0) == size() - 1 ? inside(0).unwrapped() : this;
    }

    /** The parts of a condition that must all hold. */
    public List<Tokens> conjuncts() {
        Tokens bare = unwrapped();
        int and = bare.find("AND");
        return and < 0 || bare.find("OR") >= 0 || bare.find("BETWEEN") >= 0
                ? List.of(bare)
                : Stream.concat(bare.slice(0, and).conjuncts().stream(), bare.from(and + 1).conjuncts().stream())
                        .toList();
    }

    /** The name or string that a single token stands for, and else the SQL. */
    public String shown() {
        return size() == 1 ? at(0).value() : sql();
    }

    /** The parts between top-level commas. */
    public List<Tokens> split() {
        List<Tokens> parts = new ArrayList<>();
        Tokens rest = this;
        while (rest.size() > 0) {
            Tokens part = rest.until(",");
            parts.add(part);
            rest = rest.from(part.size() + 1);
        }
        return parts;
    }

    /** The elements of a key: {@code a}, {@code a, b}, {@code (a, b)} or {@code tuple(a, b)}. */
    public List<Tokens> elements() {
        int open = at(0).is("tuple") ? 1 : 0;
        return at(open).is("(") && closing(open) == size() - 1 ? inside(open).split() : split();
    }

    /** The names of the functions that are called. */
    public List<String> calls() {
        return IntStream.range(0, size())
                .filter(i -> at(i).isName() && at(i + 1).is("(") && !at(i + 1).spaced())
                .mapToObj(i -> at(i).value())
                .toList();
    }

    /** Those of the given columns that this expression reads. */
    public Set<String> reads(Collection<String> columns) {
        return IntStream.range(0, size())
                .filter(i -> isColumn(i) && columns.contains(at(i).value()))
                .mapToObj(i -> at(i).value())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** This expression with each of the given columns replaced by its expression. */
    public String substitute(Map<String, String> expressions) {
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < size(); i++) {
            String replacement = isColumn(i) ? expressions.get(at(i).value()) : null;
            sql.append(i > 0 && at(i).spaced() ? " " : "");
            sql.append(replacement == null ? at(i).text() : "(" + replacement + ")");
        }
        return sql.toString();
    }

    private boolean isColumn(int index) {
        boolean called = at(index + 1).is("(") && !at(index + 1).spaced();
        return at(index).isName() && !called && !at(index - 1).is(".");
    }

    /** The values of the string literals. */
    public List<String> strings() {
        return list.stream()
                .filter(token -> token.kind() == Token.Kind.STRING)
                .map(Token::value)
                .toList();
    }

    public String sql() {
        return substitute(Map.of());
    }
}
