package dev.dayclose.sql;

import dev.dayclose.internal.types.ColumnType.Family;
import dev.dayclose.internal.types.SourceType;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Which columns a type of Flink SQL can go into. A narrower one, such as UInt32 for a BIGINT, checks each value. */
record SqlType(LogicalType type) implements SourceType {

    @Override
    public Set<Family> families() {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> BOOLEAN;
            case TINYINT, SMALLINT, INTEGER, BIGINT -> WHOLE_NUMBER;
            case FLOAT, DOUBLE -> Set.of(Family.FLOAT);
            case DECIMAL ->
                ((DecimalType) type).getScale() == 0
                        ? Set.of(Family.DECIMAL, Family.FLOAT, Family.INTEGER)
                        : Set.of(Family.DECIMAL, Family.FLOAT);
            case CHAR, VARCHAR -> TEXT;
            case BINARY, VARBINARY, VARIANT -> BYTES;
            case DATE -> Set.of(Family.DATE);
            case TIME_WITHOUT_TIME_ZONE -> Set.of(Family.TIME);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> Set.of(Family.DATE_TIME);
            case ARRAY -> LIST;
            case MAP, MULTISET -> MAP;
            case ROW, STRUCTURED_TYPE -> STRUCT;
            default -> Set.of();
        };
    }

    @Override
    public List<SourceType> elements() {
        return children(type).stream().<SourceType>map(SqlType::new).toList();
    }

    @Override
    public List<String> fieldNames() {
        return LogicalTypeChecks.isCompositeType(type) ? LogicalTypeChecks.getFieldNames(type) : List.of();
    }

    /** A multiset is a map from each element to its count. */
    static List<LogicalType> children(LogicalType type) {
        return type instanceof MultisetType multiset
                ? List.of(multiset.getElementType(), new IntType())
                : type.getChildren();
    }
}
