package dev.dayclose.internal.types;

import dev.dayclose.core.client.IpAddresses;
import dev.dayclose.internal.types.ColumnType.Family;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/** The types that can be given as text: strings, UUIDs, enums and IP addresses. */
final class Texts {
    /** {@link UUID#fromString} alone accepts groups of other lengths, and cuts the longer ones. */
    private static final Pattern UUID_TEXT = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private Texts() {}

    static boolean isText(Object value) {
        return value instanceof String || value instanceof EncodedText || value instanceof CharSequence;
    }

    static ColumnType string() {
        return ColumnType.of(
                "String",
                Family.STRING,
                (value, out) -> out.putString(value instanceof String text ? utf8(text) : bytes(value)));
    }

    /** A shorter value is padded with zero bytes, as ClickHouse does. */
    static ColumnType fixedString(int length) {
        return ColumnType.of("FixedString", Family.FIXED_STRING, (value, out) -> {
            byte[] bytes = bytes(value);
            if (bytes.length > length) {
                throw Misfit.of(value, "has " + bytes.length + " bytes, but there is room for " + length);
            }
            out.put(bytes.length == length ? bytes : Arrays.copyOf(bytes, length));
        });
    }

    static byte[] bytes(Object value) {
        if (value instanceof byte[] bytes) {
            return bytes;
        }
        if (value instanceof EncodedText text) {
            return text.bytes();
        }
        if (value instanceof Enum<?> constant) {
            return utf8(constant.name());
        }
        if (!(isText(value) || value instanceof UUID)) {
            throw Misfit.wrongClass(value, "a String or a byte[]");
        }
        return utf8(value.toString());
    }

    /** Java would write a question mark for half of a surrogate pair. */
    static byte[] utf8(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (Character.isSurrogate(text.charAt(at))) {
                requireWholePairs(text);
                break;
            }
        }
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static void requireWholePairs(String text) {
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
            throw Misfit.of(text, "holds half of a surrogate pair, which UTF-8 cannot encode");
        }
    }

    static ColumnType uuid() {
        return ColumnType.of("UUID", Family.UUID, (value, out) -> {
            UUID id = value instanceof UUID given ? given : parseUuid(value);
            out.putInteger(id.getMostSignificantBits(), Long.BYTES);
            out.putInteger(id.getLeastSignificantBits(), Long.BYTES);
        });
    }

    private static UUID parseUuid(Object value) {
        if (!isText(value)) {
            throw Misfit.wrongClass(value, "a UUID or its text");
        }
        String text = value.toString();
        if (!UUID_TEXT.matcher(text).matches()) {
            throw Misfit.of(value, "is not a UUID");
        }
        return UUID.fromString(text);
    }

    /** A Java enum counts by its name, never by its ordinal. */
    static ColumnType enumeration(int width, Map<String, Integer> constants) {
        Map<String, Integer> byName = new HashMap<>(constants);
        Set<Integer> numbers = Set.copyOf(constants.values());
        return ColumnType.of("Enum", Family.ENUM, (value, out) -> {
            Integer number;
            if (value instanceof Enum<?> constant) {
                number = byName.get(constant.name());
            } else if (Numbers.isSmallInteger(value)) {
                long given = ((Number) value).longValue();
                number = given == (int) given && numbers.contains((int) given) ? Integer.valueOf((int) given) : null;
            } else if (isText(value)) {
                number = byName.get(value.toString());
            } else {
                throw Misfit.wrongClass(value, "a constant's name or number");
            }
            if (number == null) {
                throw Misfit.of(value, "is not one of the enum's constants");
            }
            out.putInteger(number.intValue(), width);
        });
    }

    static ColumnType ipv4() {
        return ColumnType.of("IPv4", Family.IP_ADDRESS, (value, out) -> {
            byte[] address = address(value);
            if (address.length != 4) {
                throw Misfit.of(value, "is not an IPv4 address");
            }
            out.putInteger(ByteBuffer.wrap(address).getInt(), Integer.BYTES);
        });
    }

    /** An IPv4 address is stored as ::ffff:a.b.c.d, as ClickHouse does. */
    static ColumnType ipv6() {
        return ColumnType.of("IPv6", Family.IP_ADDRESS, (value, out) -> {
            byte[] address = address(value);
            out.put(
                    address.length == 16
                            ? address
                            : ByteBuffer.allocate(16)
                                    .putInt(8, 0xffff)
                                    .put(12, address)
                                    .array());
        });
    }

    /** Text is never looked up as a host name. */
    private static byte[] address(Object value) {
        if (value instanceof InetAddress address) {
            return address.getAddress();
        }
        if (!isText(value)) {
            throw Misfit.wrongClass(value, "an InetAddress or its text");
        }
        return IpAddresses.parse(value.toString()).orElseThrow(() -> Misfit.of(value, "is not an IP address"));
    }
}
