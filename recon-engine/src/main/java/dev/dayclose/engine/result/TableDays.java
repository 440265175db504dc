package dev.dayclose.engine.result;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.Pipeline;
import java.io.Serializable;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;

/**
 * A detail table's days and pipelines at one moment.
 *
 * @param now the server's clock
 * @param closingUnknown whether days were taken as closed although no write watermark says so
 */
public record TableDays(
        TableName detail,
        ZoneId zone,
        Instant now,
        List<DayState> days,
        List<Pipeline> pipelines,
        boolean closingUnknown)
        implements Serializable {}
