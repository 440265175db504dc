package dev.dayclose.recon.command;

import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.recon.adapter.Address;
import dev.dayclose.recon.adapter.ReportOptions;
import dev.dayclose.recon.server.Access;
import java.time.Duration;

/**
 * What the user asked of a run on one table.
 *
 * @param waitForYesterday how long to wait, for all tables together, until yesterday is closed
 * @param timeBudget how long after that wait further days may be started
 */
public record RunRequest(
        Access access,
        Address address,
        RunOptions options,
        ReportOptions reports,
        Duration waitForYesterday,
        Duration timeBudget) {}
