package dev.dayclose.internal.batch;

import dev.dayclose.core.client.Lz4Block;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Rows in RowBinaryWithNamesAndTypes, and where each ends, so that they can be taken apart without being decoded.
 */
public final class Rows {
    private final byte[] bytes;

    /** The end of the header, and then that of each row. */
    private final int[] ends;

    private Rows(byte[] bytes, int[] ends) {
        this.bytes = bytes;
        this.ends = ends;
    }

    /**
     * The stored form of a batch: an LZ4 block of the rows, which is sent as it is, and one of their lengths.
     *
     * @param ends the end of the header, and then that of each row
     */
    public static byte[] pack(byte[] bytes, int[] ends, int rows) {
        // Equal bytes of the lengths stand together, where they compress best.
        byte[] lengths = new byte[Integer.BYTES * rows];
        for (int row = 0; row < rows; row++) {
            for (int length = ends[row + 1] - ends[row], at = row; length != 0; length >>>= Byte.SIZE, at += rows) {
                lengths[at] = (byte) length;
            }
        }
        byte[] packed = new byte[Lz4Block.longest(ends[rows]) + Lz4Block.longest(lengths.length)];
        int second = Lz4Block.write(bytes, ends[rows], packed, 0);
        return Arrays.copyOf(packed, Lz4Block.write(lengths, lengths.length, packed, second));
    }

    /** A batch of format 1 has no lengths, and all its rows then count as one. */
    public static Rows unpack(byte[] packed) {
        byte[] bytes = Lz4Block.read(packed, 0);
        ByteBuffer header = ByteBuffer.wrap(bytes);
        readHeader(header);
        int second = Lz4Block.length(packed, 0);
        if (second == packed.length) {
            return new Rows(bytes, new int[] {header.position(), bytes.length});
        }
        byte[] lengths = Lz4Block.read(packed, second);
        int rows = lengths.length / Integer.BYTES;
        int[] ends = new int[rows + 1];
        ends[0] = header.position();
        for (int row = 0; row < rows; row++) {
            ends[row + 1] = ends[row];
            for (int place = 0; place < Integer.BYTES; place++) {
                ends[row + 1] += Byte.toUnsignedInt(lengths[place * rows + row]) << (place * Byte.SIZE);
            }
        }
        return new Rows(bytes, ends);
    }

    /** Takes the type of each column, in order, and each row in RowBinary. */
    public static Rows of(Map<String, String> columns, List<byte[]> rows) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        writeSize(columns.size(), out);
        for (String text : Stream.concat(columns.keySet().stream(), columns.values().stream())
                .toList()) {
            byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
            writeSize(encoded.length, out);
            out.writeBytes(encoded);
        }
        int[] ends = new int[rows.size() + 1];
        ends[0] = out.size();
        for (int row = 0; row < rows.size(); row++) {
            out.writeBytes(rows.get(row));
            ends[row + 1] = out.size();
        }
        return new Rows(out.toByteArray(), ends);
    }

    /** The type of each column, in order. */
    public Map<String, String> columns() {
        return readHeader(ByteBuffer.wrap(bytes));
    }

    public int count() {
        return ends.length - 1;
    }

    /** The size in bytes of the rows from {@code from} up to {@code to}. */
    public int size(int from, int to) {
        return ends[to] - ends[from];
    }

    /** One row in RowBinary. */
    public byte[] row(int position) {
        return Arrays.copyOfRange(bytes, ends[position], ends[position + 1]);
    }

    /** The end of the longest run of rows that starts at {@code from} and fits in that size. It has at least one. */
    public int endWithin(int from, long size) {
        int to = from + 1;
        while (to < count() && size(from, to + 1) <= size) {
            to++;
        }
        return to;
    }

    public byte[] pack() {
        return pack(bytes, ends, count());
    }

    private static Map<String, String> readHeader(ByteBuffer in) {
        List<String> names =
                Stream.generate(() -> readText(in)).limit(readSize(in)).toList();
        Map<String, String> columns = new LinkedHashMap<>();
        names.forEach(name -> columns.put(name, readText(in)));
        return columns;
    }

    private static String readText(ByteBuffer in) {
        byte[] text = new byte[readSize(in)];
        in.get(text);
        return new String(text, StandardCharsets.UTF_8);
    }

    /** Seven bits in each byte, the lowest first. */
    private static int readSize(ByteBuffer in) {
        byte low = in.get();
        return low >= 0 ? low : (low & 0x7f) | (readSize(in) << 7);
    }

    private static void writeSize(int size, ByteArrayOutputStream out) {
        out.write(size < 0x80 ? size : size | 0x80);
        if (size >= 0x80) {
            writeSize(size >>> 7, out);
        }
    }
}
