package dev.dayclose.recon.cli;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.recon.adapter.Address;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.command.Failure;
import dev.dayclose.recon.schema.DetailTables;
import dev.dayclose.recon.server.Access;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The detail tables that a command works on, each with the command's options as they are for that table. */
final class Tables<C extends Subcommand> {
    private final Endpoint endpoint;
    private final Map<Limits, Access> accesses = new HashMap<>();
    private final List<Choice<C>> choices = new ArrayList<>();
    private Failure.Policy policy = Failure.Policy.THROW;

    /**
     * Further tables may feed its reports.
     *
     * @param others the options of each table that has settings of its own
     * @param common those of any other table
     */
    record Choice<C extends Subcommand>(TableName name, C options, Map<TableName, C> others, C common) {
        <T> Map<TableName, T> configured(Function<C, T> part) {
            return others.entrySet().stream().collect(toMap(Map.Entry::getKey, table -> part.apply(table.getValue())));
        }

        Address address() {
            return address(Address.STALE_AFTER);
        }

        Address address(Duration staleAfter) {
            return new Address(
                    name,
                    options.connection.tableOptions(),
                    configured(each -> each.connection.tableOptions()),
                    common.connection.tableOptions(),
                    options.connection.cluster(),
                    staleAfter);
        }
    }

    private Tables(Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** A wrong name on the command line fails here, before anything is changed. */
    static <C extends Subcommand> Tables<C> of(C command, Class<C> type) {
        Arguments arguments = command.main.arguments();
        List<TableName> named = command.connection.tables();
        List<String> databases = command.connection.databases();
        Set<TableName> names = new LinkedHashSet<>(named);
        names.addAll(arguments.listedTables());
        if (names.isEmpty() && databases.isEmpty()) {
            throw new ConfigurationException(
                    "No table is given. Pass --table DB.TABLE, --database DB, or a --config file that names some.");
        }
        Tables<C> tables = new Tables<>(command.connection.endpoint(command.main.environment()));
        if (names.size() > 1 || !databases.isEmpty()) {
            tables.policy = Failure.Policy.RECORD;
        } else if (names.containsAll(arguments.tablesWithSettings())) {
            tables.choose(names, name -> name, command, type);
            return tables;
        }
        try (JobClient session = new JobClient(tables.access(command.connection.limits()))) {
            Catalog catalog = Catalog.read(session);
            if (!arguments.fileGivesTable()) {
                named.forEach(catalog::require);
            }
            databases.forEach(database -> names.addAll(DetailTables.in(session, catalog, database)));
            tables.choose(names, catalog::storedIn, command, type);
        }
        return tables;
    }

    /** A Distributed table and its local table are one choice, and the settings under either name apply to it. */
    private void choose(Set<TableName> names, UnaryOperator<TableName> local, C command, Class<C> type) {
        Arguments arguments = command.main.arguments();
        Map<TableName, TableName> keys = arguments.tablesWithSettings().stream()
                .collect(toMap(local, key -> key, (one, other) -> {
                    throw new ConfigurationException("The config file has settings for both " + one + " and " + other
                            + ", which hold the same rows. Put them under one name.");
                }));
        Map<TableName, C> own = keys.entrySet().stream()
                .collect(toMap(
                        Map.Entry::getKey, key -> type.cast(command.main.parse(arguments.forTable(key.getValue())))));
        Set<TableName> chosen = new HashSet<>();
        for (TableName name : names) {
            TableName stored = local.apply(name);
            if (chosen.add(stored)) {
                choices.add(new Choice<>(name, own.getOrDefault(stored, command), own, command));
            }
        }
    }

    List<Choice<C>> choices() {
        return choices;
    }

    Failure.Policy policy() {
        return policy;
    }

    Endpoint endpoint() {
        return endpoint;
    }

    Access access(Limits limits) {
        return accesses.computeIfAbsent(limits, any -> Access.negotiate(endpoint, limits));
    }

    /** The action's result for each table. Where there are several tables, one that fails does not stop the others. */
    <T> List<T> each(Function<Choice<C>, T> action, Function<Failure, T> failed) {
        return choices.stream()
                .map(choice -> policy.attempt(choice.name(), () -> action.apply(choice), failed))
                .toList();
    }

    /** Like {@link #each}, with the table opened. */
    <T> List<T> open(Function<C, ReportOptions> reports, BiFunction<Wiring, C, T> action, Function<Failure, T> failed) {
        return each(
                choice -> {
                    try (Wiring table = new Wiring(Target.discover(
                            access(choice.options().connection.limits()),
                            choice.address(),
                            reports.apply(choice.options())))) {
                        return action.apply(table, choice.options());
                    }
                },
                failed);
    }
}
