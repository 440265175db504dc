package dev.dayclose.core.client;

import com.clickhouse.data.ClickHouseCityHash;
import com.clickhouse.data.stream.Lz4InputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;

/** Bytes as one checksummed LZ4 block of ClickHouse's own framing. The server reads none of them before it has all. */
public final class Lz4Block {
    private static final int CHECKSUM_BYTES = 16;
    private static final int HEADER_BYTES = 9;
    private static final byte LZ4 = (byte) 0x82;
    private static final LZ4Compressor COMPRESSOR = LZ4Factory.fastestInstance().fastCompressor();

    private Lz4Block() {}

    /** The most bytes that a block with this much content can take. */
    public static int longest(int contentLength) {
        return CHECKSUM_BYTES + HEADER_BYTES + COMPRESSOR.maxCompressedLength(contentLength);
    }

    /** Writes the first {@code length} bytes as a block at an offset, and returns its end. The driver's stream would copy them twice. */
    public static int write(byte[] bytes, int length, byte[] out, int offset) {
        int header = offset + CHECKSUM_BYTES;
        int size = HEADER_BYTES + COMPRESSOR.compress(bytes, 0, length, out, header + HEADER_BYTES);
        ByteBuffer block = ByteBuffer.wrap(out).order(ByteOrder.LITTLE_ENDIAN);
        block.position(header).put(LZ4).putInt(size).putInt(length);
        long[] checksum = ClickHouseCityHash.cityHash128(out, header, size);
        block.position(offset).putLong(checksum[0]).putLong(checksum[1]);
        return header + size;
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
