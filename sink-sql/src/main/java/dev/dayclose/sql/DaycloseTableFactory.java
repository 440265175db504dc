package dev.dayclose.sql;

import java.time.ZoneId;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** What Flink finds for {@code 'connector' = 'dayclose'}. */
public final class DaycloseTableFactory implements DynamicTableSinkFactory {
    /** Flink's own option, whose class is not in the library that connectors build on. */
    private static final ConfigOption<String> LOCAL_TIME_ZONE =
            ConfigOptions.key("table.local-time-zone").stringType().defaultValue("default");

    @Override
    public String factoryIdentifier() {
        return "dayclose";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Options.REQUIRED;
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Options.OPTIONAL;
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        FactoryUtil.createTableFactoryHelper(this, context).validateExcept(Options.PROPERTIES);
        return new DaycloseTableSink(
                new Options(Configuration.fromMap(context.getCatalogTable().getOptions())),
                context.getCatalogTable().getResolvedSchema(),
                sessionZone(context));
    }

    private static ZoneId sessionZone(Context context) {
        String zone = context.getConfiguration().get(LOCAL_TIME_ZONE);
        return zone.equals(LOCAL_TIME_ZONE.defaultValue()) ? ZoneId.systemDefault() : ZoneId.of(zone);
    }
}
