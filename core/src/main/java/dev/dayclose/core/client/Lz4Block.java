package dev.dayclose.core.client;

import com.clickhouse.data.stream.Lz4InputStream;
import com.clickhouse.data.stream.Lz4OutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Bytes as one checksummed LZ4 block of ClickHouse's own framing. The server reads none of them before it has all. */
public final class Lz4Block {
    private static final int CHECKSUM_BYTES = 16;

    private Lz4Block() {}

    /** Appends the first {@code length} bytes as a block. */
    public static void write(byte[] bytes, int length, ByteArrayOutputStream out) {
        try (OutputStream block = new Lz4OutputStream(out, length + 1, null)) {
            block.write(bytes, 0, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The content of the block that starts at this offset. */
    public static byte[] read(byte[] blocks, int offset) {
        try (InputStream block = new Lz4InputStream(new ByteArrayInputStream(blocks, offset, length(blocks, offset)))) {
            return block.readNBytes(contentLength(blocks, offset));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static int length(byte[] blocks, int offset) {
        return CHECKSUM_BYTES + intAt(blocks, offset + CHECKSUM_BYTES + 1);
    }

    public static int contentLength(byte[] blocks, int offset) {
        return intAt(blocks, offset + CHECKSUM_BYTES + 1 + Integer.BYTES);
    }

    private static int intAt(byte[] bytes, int offset) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(offset);
    }
}
