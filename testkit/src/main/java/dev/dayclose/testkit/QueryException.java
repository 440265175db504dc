package dev.dayclose.testkit;

/** ClickHouse refused or failed a statement. The message is the server's. */
public final class QueryException extends RuntimeException {
    private static final long serialVersionUID = 1;

    QueryException(String text) {
        super(text);
    }
}
