package dev.dayclose.internal.exactlyonce;

import java.lang.reflect.Field;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.memory.MemoryBackendCheckpointStorageAccess;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where a task's checkpoints go.
 *
 * @param directory null if the job has none
 * @param capacity the most bytes that one operator's state may have
 */
record CheckpointStorage(@Nullable String directory, long capacity) {
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointStorage.class);

    /**
     * The job's own configuration need not show it, because the cluster's applies too, and Flink tells a sink neither. So
     * this reads private fields. SpillTest runs it on each supported version of Flink.
     */
    static CheckpointStorage of(InitContext context) {
        try {
            Environment task = (Environment) field(field(context, "runtimeContext"), "taskEnvironment");
            String directory = task.getJobConfiguration()
                    .getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY)
                    .orElseGet(() -> task.getTaskManagerInfo()
                            .getConfiguration()
                            .get(CheckpointingOptions.CHECKPOINTS_DIRECTORY));
            return new CheckpointStorage(
                    directory,
                    task.getCheckpointStorageAccess() instanceof MemoryBackendCheckpointStorageAccess memory
                            ? (Integer) field(memory, "maxStateSize")
                            : Long.MAX_VALUE);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.warn(
                    "This version of Flink does not show the sink where the checkpoints go, so give it a spill directory: {}",
                    e.toString());
            return new CheckpointStorage(null, Long.MAX_VALUE);
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field.get(owner);
                }
            }
        }
        throw new NoSuchFieldException(name);
    }
}
