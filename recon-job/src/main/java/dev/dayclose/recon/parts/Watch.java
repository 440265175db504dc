package dev.dayclose.recon.parts;

import java.util.List;

/**
 * What a gate looks at.
 *
 * @param detail the days that must not change
 * @param read what the truth is computed from: those days, or the whole table
 * @param report the report's partitions
 * @param sharedWithOpenDay whether ingest still writes other rows of those partitions
 */
public record Watch(Scope detail, Scope read, Scope report, boolean sharedWithOpenDay) {

    List<Scope> scopes() {
        return List.of(read, report);
    }
}
