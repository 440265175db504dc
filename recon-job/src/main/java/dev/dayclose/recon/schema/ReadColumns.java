package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Tells from the text of a view which columns of a detail table it may read. */
public record ReadColumns(DetailTable detail) {
    /** The columns that a view's SELECT may read: those that it names, also through an ALIAS column, or all if it has a star. */
    public List<Column> of(String select) {
        Tokens view = Tokens.of(withAliases(select));
        boolean star = select.isEmpty()
                || IntStream.range(0, view.size())
                        .anyMatch(i -> Stars.isAt(view, i) || view.matches(i, "COLUMNS", "("));
        Set<String> named =
                view.list().stream().filter(Token::isName).map(Token::value).collect(toSet());
        // A Nested column is written as one name with a dot, or as two names.
        return detail.readableColumns().stream()
                .filter(column -> star
                        || named.contains(column.name())
                        || named.contains(column.name().replaceFirst("\\..*", "")))
                .toList();
    }

    /** The SQL, followed by the definition of each ALIAS column that it may read. */
    String withAliases(String sql) {
        StringBuilder text = new StringBuilder(sql);
        Set<Column> added = new HashSet<>();
        for (int before = -1; before < added.size(); ) {
            before = added.size();
            Set<String> names =
                    Tokens.of(text.toString()).list().stream().map(Token::value).collect(toSet());
            for (Column column : detail.table().columns()) {
                if (column.defaultKind().equals("ALIAS") && names.contains(column.name()) && added.add(column)) {
                    text.append('\n').append(column.defaultExpression());
                }
            }
        }
        return text.toString();
    }
}
