package dev.dayclose.recon.schema;

import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One node of the output of {@code EXPLAIN QUERY TREE}, in which the server has resolved aliases, stars, WITH and SQL
 * functions. A node is one line, such as {@code FUNCTION id: 2, function_name: sum, ...} or {@code GROUP BY}, and its
 * children are the lines that are indented below it.
 */
final class QueryTree {
    private static final Map<String, Pattern> PATTERNS = new ConcurrentHashMap<>();

    private final @Nullable QueryTree parent;
    private final Map<String, QueryTree> byId;
    private final List<QueryTree> children = new ArrayList<>();
    private final int indent;
    private final String kind;
    private String line;
    private @Nullable Boolean grouped;

    private QueryTree(@Nullable QueryTree parent, Map<String, QueryTree> byId, int indent, String line) {
        this.parent = parent;
        this.byId = byId;
        this.indent = indent;
        this.line = line;
        this.kind = find("^(SETTINGS|[A-Z_ ]*[A-Z])");
        byId.putIfAbsent(find("^[A-Z_ ]+ id: (\\d+)"), this);
    }

    static QueryTree parse(List<String> lines) {
        QueryTree root = new QueryTree(null, new HashMap<>(), 0, lines.get(0));
        QueryTree last = root;
        for (String line : lines.subList(1, lines.size())) {
            int indent = line.length() - line.stripLeading().length();
            if (indent == 0) {
                // A name with a line break in it.
                last.line += line.isEmpty() ? "" : "\n" + line;
                continue;
            }
            while (last.indent >= indent && last.parent != null) {
                last = last.parent;
            }
            QueryTree node = new QueryTree(last, root.byId, indent, line.stripLeading());
            last.children.add(node);
            last = node;
        }
        return root;
    }

    /** The first group of the pattern in this node's line, or the empty text. */
    String find(String pattern) {
        Matcher match = PATTERNS.computeIfAbsent(pattern, text -> Pattern.compile(text, Pattern.DOTALL))
                .matcher(line);
        return match.find() ? match.group(1) : "";
    }

    String line() {
        return line;
    }

    String kind() {
        return kind;
    }

    boolean is(String wanted) {
        return kind.equals(wanted);
    }

    List<QueryTree> children() {
        return children;
    }

    /** The nodes under a heading such as {@code WHERE} or {@code ARGUMENTS}. */
    List<QueryTree> section(String heading) {
        return children.stream()
                .filter(child -> child.is(heading))
                .flatMap(child -> child.children.stream())
                .flatMap(node -> node.is("LIST") ? node.children.stream() : Stream.of(node))
                .toList();
    }

    /** The function's name, or the empty text for any other node. */
    String function() {
        return find("^FUNCTION .*, function_name: (.*), function_type: ");
    }

    boolean isAggregate() {
        return find("^FUNCTION .*, function_type: (\\w+)").equals("aggregate");
    }

    String type() {
        return find("^.*, (?:result|constant_value)_type: (.*?)(?:, source_id: \\d+)?$");
    }

    String columnName() {
        return find("^COLUMN .*, column_name: (.*), result_type: ");
    }

    /** The table, subquery, ARRAY JOIN or lambda that a column comes from. */
    Optional<QueryTree> source() {
        return Optional.of(find("^COLUMN .*, source_id: (\\d+)$"))
                .filter(id -> !id.isEmpty())
                .map(byId::get);
    }

    /** The expression of one of a query's output columns. */
    QueryTree output(String name) {
        List<QueryTree> names = section("PROJECTION COLUMNS");
        List<QueryTree> values = section("PROJECTION");
        // Each line is a name, a space and a type, and both may hold spaces.
        return IntStream.range(0, Math.min(names.size(), values.size()))
                .filter(i -> names.get(i).line.startsWith(name + " "))
                .boxed()
                .min(Comparator.comparing(i ->
                        !names.get(i).line.equals(name + " " + values.get(i).type())))
                .map(values::get)
                .orElseThrow(() -> new BlockedException(SchemaLimit.COLUMN_WITHOUT_LINEAGE, name));
    }

    /** What a column of a subquery stands for. */
    Optional<QueryTree> definition() {
        return source().filter(source -> source.is("QUERY")).map(query -> query.output(columnName()));
    }

    /** This query or join, and below it each leftmost source down to the table whose inserts fire the view. */
    List<QueryTree> sources() {
        List<QueryTree> chain = new ArrayList<>(List.of(this));
        children.stream()
                .filter(child ->
                        child.is("JOIN TREE") || child.is("LEFT TABLE EXPRESSION") || child.is("TABLE EXPRESSION"))
                .findFirst()
                .ifPresent(from -> chain.addAll(from.children.get(0).sources()));
        return chain;
    }

    /** The query in which this expression stands. */
    QueryTree query() {
        return parent == null || is("QUERY") ? this : parent.query();
    }

    /** This node and all that its value is computed from, through subqueries and ALIAS columns. */
    Set<QueryTree> inputs() {
        return collect(new LinkedHashSet<>(), node -> true);
    }

    /** The aggregates of inserted rows among the inputs. Those of other tables do not depend on the inserted block. */
    List<QueryTree> aggregates() {
        List<QueryTree> own = root().sources();
        return collect(new LinkedHashSet<>(), node -> own.contains(node.query())).stream()
                .filter(QueryTree::isAggregate)
                .toList();
    }

    /** Whether the rows of this query or table are groups of inserted rows. */
    boolean isGrouped() {
        if (grouped == null) {
            List<QueryTree> sources = sources();
            grouped = !section("GROUP BY").isEmpty()
                    || (sources.size() > 1 && sources.get(1).isGrouped())
                    || section("PROJECTION").stream()
                            .anyMatch(value -> !value.aggregates().isEmpty());
        }
        return grouped;
    }

    private QueryTree root() {
        return parent == null ? this : parent.root();
    }

    private Set<QueryTree> collect(Set<QueryTree> found, Predicate<QueryTree> wanted) {
        if (wanted.test(this) && found.add(this)) {
            children.stream()
                    .filter(child -> !child.is("PROJECTION COLUMNS"))
                    .forEach(child -> child.collect(found, wanted));
            definition().ifPresent(value -> value.collect(found, wanted));
        }
        return found;
    }
}
