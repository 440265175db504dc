package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toCollection;

import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the views on the way to a report may contain. A view sees one inserted block at a time, and a rebuild sees the
 * whole day later, so only what gives the same rows both ways is listed. Anything else fails with {@link BlockedException}.
 */
final class ViewRules {
    private static final Pattern CLAUSES =
            Pattern.compile("WITH|PROJECTION( COLUMNS)?|JOIN TREE|WHERE|GROUP BY|ORDER BY|SETTINGS"
                    + "|(LEFT |RIGHT )?TABLE EXPRESSION|JOIN EXPRESSIONS?");
    private static final Pattern ATTRIBUTES =
            Pattern.compile("(id|alias|is_subquery|is_cte|cte_name|is_(group|order)_by_all|is_left|table_name): .*"
                    + "|kind: (INNER|LEFT|CROSS|COMMA)|strictness: .*|locality: .*");

    /** A view's settings also apply to the read of the detail table, so none of these may change which rows that gives. */
    private static final Pattern SETTINGS = Pattern.compile(
            "max_(threads|insert_threads|block_size|memory_usage|execution_time|bytes_(ratio_)?before_external_\\w+)"
                    + "|(min|max)_insert_block_size\\w*|log_\\w+|priority|allow_(?!\\w*(analyzer|parallel))\\w+"
                    + "|join_(algorithm|use_nulls)|prefer_column_name_to_alias|short_circuit_function_evaluation"
                    + "|cast_\\w+|transform_null_in|(date_time|function_json|input_format|output_format)_\\w+"
                    + "|optimize_aggregation_in_order|group_by_two_level_\\w+|enable_positional_arguments");

    private final QueryTree tree;
    private final Volatility volatility;
    private final String view;
    private final Set<QueryTree> used = new LinkedHashSet<>();

    /** The view is named as a message should begin. */
    ViewRules(QueryTree tree, Volatility volatility, String view) {
        this.tree = tree;
        this.volatility = volatility;
        this.view = view;
    }

    /** Checks all that decides which rows there are. */
    void checkClauses(Blockers blockers) {
        for (QueryTree source : tree.sources()) {
            if (!source.kind().matches("QUERY|TABLE|ARRAY_JOIN|(CROSS )?JOIN")) {
                throw unsupported(source.kind());
            }
            Pattern.compile("\\b[a-z_]+: \\w*")
                    .matcher(source.line().replaceFirst("(?s)(cte|table)_name: .*?(?=, [a-z_]+: |$)", ""))
                    .results()
                    .filter(attribute -> !ATTRIBUTES.matcher(attribute.group()).matches())
                    .forEach(attribute -> blockers.add(
                            unsupported(asKeyword(attribute.group())).reason()));
            // It keeps one left row for each key, which is one in each block.
            if (source.line().matches(".*strictness: ANY, kind: INNER.*")) {
                blockers.add(unsupported("ANY INNER JOIN").reason());
            }
            source.children().forEach(clause -> blockers.check(() -> checkClause(clause)));
            // Only the first table of a cross join is among the sources.
            source.section("TABLE EXPRESSION").stream().skip(1).forEach(other -> use(other, "a JOIN"));
        }
    }

    private static String asKeyword(String attribute) {
        return attribute
                .replaceFirst("^kind: (\\w+)", "$1 JOIN")
                .replaceAll("^is_(group_by_)?|^group_by_type: |: 1$", "")
                .replace('_', ' ')
                .toUpperCase(Locale.ROOT);
    }

    private void checkClause(QueryTree clause) {
        if (!CLAUSES.matcher(clause.kind()).matches()) {
            throw unsupported(clause.kind().replaceFirst(" BY .*", " BY"));
        }
        if (clause.is("SETTINGS")) {
            Pattern.compile(" (\\w+)=")
                    .matcher(clause.line())
                    .results()
                    .filter(setting -> !SETTINGS.matcher(setting.group(1)).matches())
                    .forEach(setting -> {
                        throw unsupported("the setting " + setting.group(1));
                    });
        } else if (clause.is("ORDER BY")) {
            if (clause.inputs().stream()
                    .anyMatch(node -> node.is("SORT") && node.line().contains("with_fill: 1"))) {
                throw unsupported("WITH FILL");
            }
        } else if (clause.kind().matches("WHERE|GROUP BY|JOIN EXPRESSIONS?|RIGHT TABLE EXPRESSION")) {
            String place = clause.kind().contains("EXPRESSION") ? "a JOIN" : clause.kind();
            if (!clause.aggregates().isEmpty()) {
                throw unsupported("the result of " + clause.aggregates().get(0).function() + "() in " + place);
            }
            use(clause, place);
        }
    }

    void checkKey(String column) {
        QueryTree value = tree.output(column);
        if (!value.aggregates().isEmpty()) {
            throw new BlockedException(
                    SchemaLimit.KEY_FROM_AGGREGATE,
                    view,
                    Sql.display(column),
                    value.aggregates().get(0).function());
        }
        use(value, "the key column " + Sql.display(column));
    }

    /** A time or an id that reads no column, such as {@code now() AS updated}, may differ each time; it is then not compared. */
    void checkValue(String column) {
        QueryTree value = tree.output(column);
        boolean readsRows = value.inputs().stream()
                .anyMatch(node ->
                        node.source().filter(source -> source.is("TABLE")).isPresent());
        if (readsRows || !value.type().matches(".*(Date|UUID).*")) {
            use(value, "column " + Sql.display(column));
        } else {
            used.addAll(value.inputs());
        }
    }

    /** A rebuild computes the default of a column that the view does not fill again, so what it looks up is outside input. */
    void includeDefault(String column) {
        Set<QueryTree> inputs = tree.output(column).inputs();
        // A stamp such as DEFAULT now() restates nothing that the rows hold.
        if (inputs.stream().anyMatch(node -> node.is("COLUMN"))) {
            used.addAll(inputs);
        }
    }

    private void use(QueryTree expression, String place) {
        used.addAll(expression.inputs());
        volatility
                .firstUnrepeatable(expression.inputs().stream().map(QueryTree::function))
                .ifPresent(function -> {
                    throw new BlockedException(SchemaLimit.UNREPEATABLE, view, function, place);
                });
        boolean window = expression.inputs().stream()
                .anyMatch(node -> node.is("WINDOW") && tree.sources().contains(node.query()));
        if (window) {
            throw unsupported("a window function");
        }
    }

    /** What the checked parts read besides the inserted rows, and so may see differently now than at the insert. */
    Optional<String> outsideInput() {
        List<QueryTree> sources = tree.sources();
        Stream<String> joins = sources.stream()
                .filter(source -> source.kind().matches("(CROSS )?JOIN"))
                .map(join -> "a JOIN");
        Stream<String> tables = used.stream()
                .filter(node ->
                        node.kind().matches("TABLE(_FUNCTION)?") && !node.line().endsWith(" system.one"))
                .map(table -> "another table");
        Stream<String> functions = used.stream()
                .map(QueryTree::function)
                .filter(volatility::isVolatile)
                .map(function -> function.startsWith("dict") ? "a dictionary" : function + "()");
        return Stream.of(joins, tables, functions).flatMap(each -> each).findFirst();
    }

    /** The columns of the detail table that the checked parts read. */
    List<String> detailColumns() {
        return List.copyOf(detailColumnsOf(used.stream()));
    }

    /** The columns of the detail table that decide whether a row counts, and how often. */
    Set<String> filterColumns() {
        return detailColumnsOf(tree.sources().stream()
                .flatMap(source -> source.children().stream())
                .filter(clause -> clause.kind().matches("WHERE|JOIN EXPRESSIONS?"))
                .flatMap(clause -> clause.inputs().stream()));
    }

    /** The columns of the detail table that a column of the report is computed from. */
    Set<String> columnsBehind(String column) {
        return detailColumnsOf(tree.output(column).inputs().stream());
    }

    private Set<String> detailColumnsOf(Stream<QueryTree> nodes) {
        List<QueryTree> sources = tree.sources();
        return nodes.filter(node -> node.source().equals(Optional.of(sources.get(sources.size() - 1))))
                .map(QueryTree::columnName)
                .collect(toCollection(LinkedHashSet::new));
    }

    private BlockedException unsupported(String feature) {
        return new BlockedException(SchemaLimit.UNSUPPORTED_FEATURE, view, feature);
    }
}
