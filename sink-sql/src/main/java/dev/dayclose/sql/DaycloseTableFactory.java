package dev.dayclose.sql;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;

/** What Flink finds for {@code 'connector' = 'dayclose'}. */
public final class DaycloseTableFactory implements DynamicTableSinkFactory {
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
                new PlannerSettings(context.getConfiguration()));
    }
}
