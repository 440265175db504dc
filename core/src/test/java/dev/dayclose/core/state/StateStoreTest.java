package dev.dayclose.core.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateStoreTest {
    /** Replicas in an Atomic database, which take the statements in turn. */
    private static final class InTurn implements Statements {
        private final int nodes;
        private final Set<Integer> withTable = new HashSet<>();
        private int sent;
        private int inserts;

        InTurn(int nodes) {
            this.nodes = nodes;
        }

        @Override
        public List<Row> query(Query query) {
            sent++;
            return query.text().matches("(?s).*(system.databases|AS found|AS prefix).*")
                    ? List.of(new Row(Map.of("engine", "Atomic", "found", "1", "prefix", "/shop/")))
                    : List.of();
        }

        @Override
        public void execute(Query statement) {
            int node = sent++ % nodes;
            if (statement.text().startsWith("CREATE")) {
                withTable.add(node);
            } else if (withTable.contains(node)) {
                inserts++;
            } else {
                throw new ClickHouseException(ClickHouseException.UNKNOWN_TABLE, "The table does not exist.");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 5, 6, 7, 8, 9, 10, 12})
    void theFirstWriteSucceedsBehindARoundRobinBalancerOfAnySize(int nodes) {
        InTurn balancer = new InTurn(nodes);

        new StateStore(balancer, new TableName("shop", "events"), "shop")
                .insert(new StateTable("dayclose_test", 1, "version UInt64", "ORDER BY ()"), Query.of("VALUES (1)"));

        assertThat(balancer.inserts).isEqualTo(1);
    }
}
