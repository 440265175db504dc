package dev.dayclose.internal.types;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;

/** Text that is already encoded. Its bytes are written as they are, also if they are not valid UTF-8. */
@SuppressWarnings("ArrayRecordComponent")
public record EncodedText(byte[] bytes) {

    /** The text, or its bytes in hex if they are not UTF-8. */
    @Override
    public String toString() {
        try {
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (CharacterCodingException e) {
            return RowText.of(bytes);
        }
    }
}
