package dev.dayclose.core.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.sql.TableName;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ViewTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            SELECT a FROM t UNION ALL SELECT b FROM t                                 | SELECT a FROM t
            ((select a from t union all select b from t) union all select c from t)   | select a from t
            SELECT a FROM t UNION SELECT b FROM t UNION ALL SELECT c FROM t           | SELECT a FROM t
            SELECT a FROM (SELECT a FROM t UNION ALL SELECT b FROM t)                 |
            SELECT a AS union FROM t WHERE union != 'UNION ALL'                       |
            """)
    void anInsertRunsOnlyTheFirstSelectOfAUnion(String select, String first) {
        View view = new View(new TableName("db", "view"), null, select);

        assertThat(view.isUnion()).isEqualTo(first != null);
        assertThat(view.executed()).isEqualTo(first == null ? select : first);
    }
}
