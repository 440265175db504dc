package dev.dayclose.core.client;

import com.google.common.net.InetAddresses;
import java.util.Optional;

/** Reads IP addresses with the library that comes with {@link OwnDriver the driver}, which other modules may not name. */
public final class IpAddresses {
    private IpAddresses() {}

    /** The 4 or 16 bytes of an IP address; empty for any other text, which is never looked up as a host name. */
    public static Optional<byte[]> parse(String text) {
        return text.contains("%") || !InetAddresses.isInetAddress(text)
                ? Optional.empty()
                : Optional.of(InetAddresses.forString(text).getAddress());
    }
}
