package dev.dayclose.core.check;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads the sink's own statement. Its SETTINGS clause beats the connection's, and no read-back can see it.
 *
 * @param database the connection's current one
 */
public record InsertCheck(TableName guarded, String database) {

    /** For any statement on the sink's connection; those that neither insert nor set anything pass. */
    public List<Finding> statement(String sql) {
        Tokens tokens = Tokens.of(sql);
        if (tokens.at(0).is("SET")) {
            return settings("A SET statement", tokens.from(1));
        }
        return tokens.find("INSERT", "INTO") < 0 ? List.of() : insert(sql);
    }

    /** For the statement that writes the rows. */
    public List<Finding> insert(String sql) {
        Tokens tokens = Tokens.of(sql);
        int start = tokens.find("INSERT", "INTO");
        if (start < 0) {
            return List.of(wrongTarget("is not an INSERT"));
        }
        Tokens rest = tokens.from(start + 2);
        if (rest.at(0).is("TABLE") && rest.at(1).isName() && !rest.at(1).is("VALUES")) {
            rest = rest.from(1);
        }
        List<Finding> findings = new ArrayList<>(target(rest));
        Tokens afterName = rest.from(rest.at(1).is(".") ? 3 : 1);
        if (afterName.until("VALUES", "FORMAT").find("SELECT") >= 0) {
            findings.add(Finding.unverified(
                    Code.INSERT_SELECT,
                    "The sink's statement is an INSERT SELECT. Whether its retry is deduplicated depends on the"
                            + " server's version and on the order of its rows. Write it as INSERT INTO " + guarded
                            + " (...) VALUES (?, ...)."));
        }
        for (int i = 0; i < afterName.size(); i++) {
            if (afterName.at(i).is("SETTINGS") && afterName.at(i + 1).isName()) {
                findings.addAll(settings("The INSERT's SETTINGS clause", afterName.from(i + 1)));
            }
        }
        return findings;
    }

    private List<Finding> target(Tokens rest) {
        if (rest.at(0).is("FUNCTION") && rest.at(1).isName() && rest.at(2).is("(")) {
            return List.of(wrongTarget("inserts into a table function"));
        }
        TableName named = rest.at(1).is(".")
                ? new TableName(rest.at(0).value(), rest.at(2).value())
                : new TableName(database, rest.at(0).value());
        if (!named.equals(guarded)) {
            return List.of(wrongTarget("inserts into " + named));
        }
        return List.of();
    }

    private Finding wrongTarget(String what) {
        return Finding.violation(
                Code.INSERT_TARGET,
                "The sink's statement " + what + ", but the guarded table is " + guarded + ". The checks and the write"
                        + " watermarks would be about the wrong table. Write INSERT INTO " + guarded
                        + ", or correct setTable.");
    }

    private static List<Finding> settings(String source, Tokens clause) {
        List<Finding> findings = new ArrayList<>();
        for (Tokens pair :
                clause.until("VALUES", "FORMAT", "SELECT", "WITH", ")", ";").split()) {
            String name = pair.at(0).value();
            // A name without a value means true.
            String value = pair.at(1).is("=") ? pair.at(2).value() : "1";
            InsertSetting.named(name)
                    .filter(setting -> !setting.accepts(value) || pair.size() > 3)
                    .ifPresent(setting -> findings.add(setting.violation(
                            source, pair.size() > 3 ? pair.from(2).sql() : value, "Remove the setting from there.")));
            if (name.equals("profile") || name.equals("compatibility")) {
                findings.add(Finding.unverified(
                        Code.VIEW_DEDUPLICATION,
                        source + " sets " + name + " = " + Sql.literal(value) + ", which can undo the guard's"
                                + " settings unseen. Remove it, and set it for the user instead."));
            }
        }
        return findings;
    }
}
